//! `cargo shader`: a thin shell over the other crates.

mod build;
mod dump;
mod layout;
mod reflect;
mod report;
mod setup;
mod stats;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use shader_compile::{Diagnostics, Target};

use report::Format;

const EXAMPLES: &str = "\
Examples:
  cargo shader setup
  cargo shader build --watch
  cargo shader layout Light
  cargo shader dump my-hlsl --target msl --out msl
  cargo shader stats > shader-stats.txt
  cargo shader stats --check shader-stats.txt";

/// Builds and inspects HLSL shaders: a Cargo package's, with its settings, or a bare folder of them.
#[derive(Parser)]
#[command(name = "cargo shader", bin_name = "cargo shader", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print reports as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Install DXC for this user, unless there is one already
    #[command(after_help = "Example:\n  cargo shader setup")]
    Setup,
    /// Show which compiler and device were found
    #[command(after_help = "Example:\n  cargo shader doctor --json")]
    Doctor,
    /// Compile every program, and check it against the Rust types
    #[command(after_help = "Example:\n  cargo shader build --target spirv --target dxil --out game.pkg")]
    Build {
        #[command(flatten)]
        source: Source,
        /// Compile everything, whatever the cache holds
        #[arg(long)]
        force: bool,
        /// Write the package to this file, or into this folder as shaders.pkg
        #[arg(long)]
        out: Option<PathBuf>,
        /// Build again whenever a source changes
        #[arg(long)]
        watch: bool,
    },
    /// Show a struct's bytes and padding, and a field order that wastes less
    #[command(after_help = "Example:\n  cargo shader layout Light")]
    Layout {
        /// A shared struct, or a hand-written one that a shader uses
        name: String,
        #[command(flatten)]
        source: Source,
    },
    /// Show each shader's bindings, inputs and outputs
    #[command(after_help = "Example:\n  cargo shader reflect --target dxil --json")]
    Reflect(Source),
    /// Write each shader, and the generated headers, as loose files
    #[command(after_help = "Example:\n  cargo shader dump my-hlsl --target wgsl --out web")]
    Dump {
        #[command(flatten)]
        source: Source,
        /// The folder to write into
        #[arg(long)]
        out: PathBuf,
    },
    /// Print the DXC command line of every variant
    #[command(after_help = "Example:\n  cargo shader commands --target dxil")]
    Commands(Source),
    /// Print each variant's size, instruction count and driver figures
    #[command(
        after_help = "Examples:\n  cargo shader stats > stats.txt\n  cargo shader stats --check stats.txt"
    )]
    Stats {
        #[command(flatten)]
        source: Source,
        /// Fail if any figure is higher than in this earlier report
        #[arg(long, value_name = "FILE")]
        check: Option<PathBuf>,
    },
}

/// Which shaders a command is about.
#[derive(Args)]
struct Source {
    /// A Cargo package, or a folder of HLSL [default: the package or folder you are in]
    folder: Option<PathBuf>,
    /// Compile for spirv, dxil, msl, glsl, essl or wgsl, and not for the project's own targets
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',')]
    targets: Vec<Target>,
    /// Cargo features to enable
    #[arg(long, short = 'F')]
    features: Option<String>,
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let words = std::env::args_os().enumerate().filter(|(index, word)| *index != 1 || word != "shader");
    let Err(error) = run(Arguments::parse_from(words.map(|(_, word)| word))) else {
        return ExitCode::SUCCESS;
    };
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    print_error(&error);
    ExitCode::FAILURE
}

fn run(Arguments { command, json }: Arguments) -> anyhow::Result<()> {
    let format = if json { Format::Json } else { Format::Text };
    match command {
        Command::Setup => setup::install(format),
        Command::Doctor => setup::doctor(format),
        Command::Build { source, force, out, watch } => {
            build::run(&source, &build::Options { force, out, watch }, format)
        }
        Command::Layout { name, source } => layout::run(&source, &name, format),
        Command::Reflect(source) => reflect::run(&source, format),
        Command::Dump { source, out } => dump::run(&source, &out, format),
        Command::Commands(source) => reflect::commands(&source, format),
        Command::Stats { source, check } => stats::run(&source, check.as_deref(), format),
    }
}

fn print_error(error: &anyhow::Error) {
    let is_rendered = error.is::<Diagnostics>() || error.is::<shader_compile::Diagnostic>();
    eprintln!("{}{error:#}", if is_rendered { "" } else { "error: " });
}
