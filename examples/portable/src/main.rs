//! Draws the scene through wgpu into `card.png`, or the path given.

use std::{env, error::Error, fs::File};

use portable::{scene::SIZE, webgpu::WebGpu};

fn main() -> Result<(), Box<dyn Error>> {
    let (pixels, path) = (WebGpu::new()?.draw()?, env::args().nth(1).unwrap_or_else(|| "card.png".into()));
    let mut encoder = png::Encoder::new(File::create(&path)?, SIZE, SIZE);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    println!("{path}");
    Ok(())
}
