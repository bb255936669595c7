//! Finding and calling DXC's shared library.

#[allow(unsafe_code)]
mod library;
mod locate;

pub use library::{Dxc, DxcOutput};
pub use locate::{Installation, LIBRARY_NAME, Origin, VARIABLES, locate, tools_dir};
