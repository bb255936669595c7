//! The examples. Each module is one, with a test of its output and a program in `src/bin`.

pub mod particles;
pub mod post_process;
pub mod showcase;

use std::path::{Path, PathBuf};
use std::{fs, io};

use test_support::Outcome;

pub mod shaders {
    shader_runtime::include_shaders!();
}

/// Writes sRGB pixels to the path given on the command line, or to `target/<name>.png`, and prints where.
pub fn save_png(name: &str, [width, height]: [u32; 2], pixels: &[[u8; 4]]) -> Outcome {
    let default =
        || Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target").join(name).with_extension("png");
    let path = std::env::args_os().nth(1).map_or_else(default, PathBuf::from);
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut encoder = png::Encoder::new(io::BufWriter::new(fs::File::create(&path)?), width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()?
        .write_image_data(&pixels.iter().flat_map(|pixel| &pixel[..3]).copied().collect::<Vec<_>>())?;
    println!("{}", path.display());
    Ok(())
}
