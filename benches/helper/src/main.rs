//! A build script that also reports its work.

fn main() {
    let statistics = shader_build::Build::new().compile().statistics;
    eprintln!("{} {}", statistics.preprocessed, statistics.compiled);
}
