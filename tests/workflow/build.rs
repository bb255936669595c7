fn main() {
    shader_build::Build::new().compile();
}
