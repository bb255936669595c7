//! `cargo xtask bench [NAME..]`. Each figure is a ratio to a peer measured in the same run.

mod cargo_costs;
mod dispatch;
mod interfaces;
mod materials;
mod measure;
mod reload;
mod shader_builds;
mod shader_sets;
mod tables;

mod shaders {
    shader_runtime::include_shaders!();
}

type Benchmark = fn() -> anyhow::Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("check", cargo_costs::check_time),
    ("upload", cargo_costs::upload),
    ("first-build", cargo_costs::first_build),
    ("cold", shader_builds::cold),
    ("rebuild", shader_builds::rebuild),
    ("dispatch", dispatch::recording),
    ("table", tables::on_the_gpu),
    ("reload", reload::after_a_save),
    ("materials", materials::updates),
    ("commands", interfaces::commands),
    ("entry-points", interfaces::entry_points),
];

fn main() -> anyhow::Result<()> {
    let names: Vec<String> = std::env::args().skip(1).collect();
    if let [first, arguments @ ..] = &names[..]
        && first == shader_builds::DXC_MODE
    {
        return shader_builds::be_dxc(arguments);
    }
    if let Some(unknown) = names.iter().find(|name| BENCHMARKS.iter().all(|(known, _)| known != name)) {
        anyhow::bail!(
            "`{unknown}` is not one of {:?}",
            BENCHMARKS.iter().map(|(name, _)| name).collect::<Vec<_>>()
        );
    }
    for (name, run) in
        BENCHMARKS.iter().filter(|(name, _)| names.is_empty() || names.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}");
        run()?;
    }
    Ok(())
}
