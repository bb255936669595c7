//! The manual's examples, one module for each page. build.rs extracts them.

include!(concat!(env!("OUT_DIR"), "/manual/src/lib.rs"));

pub mod shaders {
    shader_runtime::include_shaders!();
}

#[cfg(test)]
mod tests {
    use shader_runtime::material::{AssetNames, Materials};
    use shader_runtime::vulkan::Buffer;
    use shader_runtime::{ShaderData, Texture2D};

    use super::*;

    #[test]
    fn each_shader_takes_the_struct_beside_it() {
        assert_eq!(shaders::lamp::ROOT, types::Lamp::FINGERPRINT);
        assert_eq!(shaders::fade::ROOT, tables::Fade::FINGERPRINT);
        assert_eq!(shaders::probes::ROOT, library::Probes::FINGERPRINT);
        let _: shader_runtime::Binding<{ adoption::Fog::FINGERPRINT }> = shaders::fog::FOG_PARAMS;
    }

    #[test]
    fn the_permutation_example_scales_its_values() {
        test_support::on_device(|gpu| {
            let values = Buffer::new(gpu, &[1.0f32, 2.5])?;
            programs::scale_by_ten(gpu, &values)?;
            assert_eq!(values.read()?, [10.0, 25.0]);
            Ok(())
        });
    }

    #[test]
    fn a_material_is_saved_as_the_manual_shows() {
        let mut assets = AssetNames::default();
        assets.name_handle("textures/white.png", <Texture2D>::from_index(1));
        let saved = materials::tune_and_save(&mut Materials::default(), &mut assets).unwrap();
        let shown = include_str!(concat!(env!("OUT_DIR"), "/manual/materials.json"));
        assert_eq!(saved, serde_json::from_str(shown).unwrap());
    }
}
