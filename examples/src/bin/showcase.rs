//! Renders the showcase to a PNG, or with `--window`, shows it with sliders and hot reload.

use examples::showcase::{self, Renderer};
use shader_runtime::vulkan::Headless;

fn main() -> test_support::Outcome {
    let gpu = Headless::new()?;
    eprintln!("Rendering on {}", gpu.name());
    if std::env::args().any(|argument| argument == "--window") {
        #[cfg(feature = "window")]
        return showcase::window::run(&gpu);
        #[cfg(not(feature = "window"))]
        return Err("the window needs `--features window`".into());
    }
    examples::save_png(
        "showcase",
        showcase::PICTURE_SIZE.into(),
        &Renderer::new(&gpu, showcase::PICTURE_SIZE, true)?.frame(0.0)?,
    )
}
