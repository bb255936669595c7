//! Materials without a device: the store, reflection and saving.

use shader_runtime::glam::{Vec3, vec3};
use shader_runtime::library::{MaterialFlag, MaterialHead};
use shader_runtime::material::{AssetNames, MaterialError, Materials, SavedMaterial};
use shader_runtime::{Handle, prelude::*};
use test_support::Outcome;

use crate::assert_has;

const STORED: &str = include_str!("../stored/paint-format-1.json");

/// One block.
#[shader_struct(material)]
#[derive(Debug, PartialEq)]
pub struct Primer {
    pub shade: f32,
}

/// Two blocks.
#[shader_struct(material)]
#[derive(Debug, PartialEq)]
pub struct Paint {
    /// Linear colour.
    #[shader(default = vec3(1.0, 0.5, 0.0), min = 0.0, max = 1.0)]
    color: Vec3,
    #[shader(default = 0.5, min = -1.0)]
    roughness: f32,
    #[shader(bits = 4)]
    coats: u32,
    finish: Finish,
    #[shader(default = "pine.png")]
    grain: Texture2D,
    filter: Sampler,
    primer: MaterialRef<Primer>,
}

/// What `Paint` might become in a later release.
#[shader_struct(material)]
pub struct LaterPaint {
    roughness: f32,
    #[shader(default = 0.75)]
    sheen: f32,
    #[shader(default = "pine.png")]
    flakes: Texture2D,
    grain: Texture2D,
    color: [f32; 3],
}

#[shader_enum]
#[derive(Debug, PartialEq)]
pub enum Finish {
    Matt,
    Gloss,
}

fn assets() -> AssetNames {
    let mut assets = AssetNames::default();
    assets.name_handle("pine.png", Texture2D::<[f32; 4]>::from_raw(4));
    assets.name_handle("oak.png", Texture2D::<[f32; 4]>::from_raw(5));
    assets.name_material("grey", MaterialRef::<Primer>::from_block(9));
    assets
}

fn stored_paint() -> Paint {
    Paint {
        head: MaterialHead { flags: MaterialFlag::Blended.into(), opacity: 0.5, ..Default::default() },
        color: vec3(0.1, 0.25, 1.0),
        roughness: 0.3,
        coats: 3,
        finish: Finish::Gloss,
        grain: Handle::from_raw(5),
        primer: MaterialRef::from_block(9),
        ..Default::default()
    }
}

#[test]
fn instances_take_whole_blocks_behind_a_common_head() -> Outcome {
    let mut store = Materials::default();
    let primer = store.insert(Primer::default())?;
    let paint = store.insert(Paint { primer, ..stored_paint() })?;
    assert_eq!((primer.block(), paint.block(), store.bytes().len()), (1, 2, 4 * 32));
    let words: &[u32] = shader_runtime::bytemuck::cast_slice(store.bytes());
    assert_eq!(words[..8], [0; 8]);
    assert_eq!(words[8..11], [0, 0, 1f32.to_bits()]);
    assert_eq!(words[16..19], [1, 2, 0.5f32.to_bits()]);
    Ok(())
}

#[test]
fn freed_blocks_are_merged_split_and_reused() -> Outcome {
    let mut store = Materials::default();
    let small = (0..5).map(|_| store.insert(Primer::default())).collect::<Result<Vec<_>, _>>()?;
    for index in [0, 2, 1] {
        store.remove(small[index])?;
    }
    assert_eq!(store.insert(Paint::default())?.block(), 1);
    assert_eq!(store.insert(Paint::default())?.block(), 6);
    assert_eq!(store.insert(Primer::default())?.block(), 3);
    // These now point at another type, into its middle, at nothing and past the end.
    for gone in [small[0], small[1], MaterialRef::NONE, MaterialRef::from_block(99)] {
        assert_eq!(
            store.remove(gone),
            Err(MaterialError::NoSuchInstance { material: "Primer", block: gone.block() })
        );
    }
    Ok(())
}

#[test]
fn a_copy_made_from_the_changes_stays_equal_to_the_store() -> Outcome {
    let (mut store, mut copy, mut small, mut large) =
        (Materials::default(), Vec::new(), Vec::new(), Vec::new());
    let mut state = 1u32;
    for step in 0..3000 {
        state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        let (choice, pick, number) = ((state >> 24) % 6, (state >> 8) as usize, step as f32);
        match choice {
            0 => small.push(store.insert(Primer { shade: number, ..Default::default() })?),
            1 => large.push(store.insert(Paint { roughness: number, ..Default::default() })?),
            2 if !small.is_empty() => _ = store.remove(small.swap_remove(pick % small.len()))?,
            3 if !large.is_empty() => _ = store.remove(large.swap_remove(pick % large.len()))?,
            4 if !large.is_empty() => {
                store.update(large[pick % large.len()], |paint| paint.color.z = number)?
            }
            _ => {
                copy.resize(store.bytes().len(), 0);
                for range in store.take_changes() {
                    copy[range.clone()].copy_from_slice(&store.bytes()[range]);
                }
                assert_eq!(copy, store.bytes(), "at step {step}");
            }
        }
    }
    Ok(())
}

#[test]
fn only_real_changes_are_listed() -> Outcome {
    let mut store = Materials::default();
    let all = (0..6).map(|_| store.insert(Primer::default())).collect::<Result<Vec<_>, _>>()?;
    store.take_changes();
    for (index, shade) in [(4, 1.0), (0, 1.0), (1, 1.0), (4, 2.0), (5, 0.0)] {
        store.update(all[index], |primer| primer.shade = shade)?;
    }
    assert_eq!(store.take_changes(), [32..96, 160..192]);
    assert!(store.take_changes().is_empty());
    Ok(())
}

#[test]
fn a_batch_updates_in_order_and_stops_at_a_missing_instance() -> Outcome {
    let mut store = Materials::default();
    let mut all = (0..300).map(|_| store.insert(Primer::default())).collect::<Result<Vec<_>, _>>()?;
    all.reverse();
    store.take_changes();
    all[290] = MaterialRef::from_block(1000);
    let outcome = store.update_each(&all, |index, primer| primer.shade = index as f32 + 1.0);
    assert_eq!(outcome, Err(MaterialError::NoSuchInstance { material: "Primer", block: 1000 }));
    let shade = |index: usize| store.get(all[index]).map(|primer| primer.shade);
    assert_eq!([shade(0)?, shade(200)?, shade(289)?, shade(291)?], [1.0, 201.0, 290.0, 0.0]);
    assert_eq!(store.take_changes(), std::slice::from_ref(&(11 * 32..301 * 32)));
    Ok(())
}

#[test]
fn reflection_gives_docs_limits_and_defaults() -> Outcome {
    let [color, roughness, _, _, grain, ..] = Paint::FIELDS else { panic!("too few fields") };
    assert_eq!(
        (color.name, color.docs, color.min, color.max),
        ("color", "Linear colour.", Some(0.0), Some(1.0))
    );
    assert_eq!((roughness.min, roughness.max, (roughness.type_name)()), (Some(-1.0), None, "f32"));
    assert_eq!(grain.asset, Some("pine.png"));
    let mut paint = Paint::with_assets(&mut assets())?;
    assert_eq!((paint.grain.to_raw(), paint.head.opacity), (4, 1.0));
    assert_eq!(paint.floats_mut(0).as_deref(), Some(&[1.0, 0.5, 0.0][..]));
    assert_eq!(paint.floats_mut(2), None);
    assert_has(Paint::with_assets(&mut AssetNames::default()).unwrap_err(), &["`grain`", "pine.png"]);
    Ok(())
}

#[test]
fn a_field_handle_checks_name_and_type_once() -> Outcome {
    let mut store = Materials::default();
    let paint = store.insert(Paint::default())?;
    store.set(paint, Paint::field::<f32>("roughness")?, 0.125)?;
    assert_eq!(store.get(paint)?.roughness, 0.125);
    assert_has(Paint::field::<f32>("rough").unwrap_err(), &["`Paint` has no field `rough`"]);
    assert_has(Paint::field::<u32>("roughness").unwrap_err(), &["`roughness` is a `f32`, not a `u32`"]);
    assert!(matches!(store.set(paint, Paint::field("coats")?, 16u32), Err(MaterialError::Pack(_))));
    assert_eq!(store.get(paint)?.coats, 0);
    Ok(())
}

#[test]
fn a_reference_needs_its_target_and_keeps_it() -> Outcome {
    let mut store = Materials::default();
    let primer = store.insert(Primer::default())?;
    let paint = store.insert(Paint { primer, ..Default::default() })?;
    assert_eq!(store.remove(primer), Err(MaterialError::StillReferenced { block: 1, count: 1 }));
    let to_other_type = store.update(paint, |own| own.primer = MaterialRef::from_block(paint.block()));
    assert_eq!(to_other_type, Err(MaterialError::NoSuchInstance { material: "Primer", block: 2 }));
    store.update(paint, |paint| paint.primer = MaterialRef::NONE)?;
    store.remove(primer)?;
    assert!(store.insert(Paint { primer, ..Default::default() }).is_err());
    Ok(())
}

#[test]
fn format_1_is_read_and_written() -> Outcome {
    let saved: SavedMaterial = serde_json::from_str(STORED)?;
    assert_eq!(saved.load::<Paint>(&mut assets())?, stored_paint());
    assert_eq!(SavedMaterial::new(&stored_paint(), &assets())?, saved);
    Ok(())
}

#[test]
fn a_saved_material_survives_added_removed_and_reordered_fields() -> Outcome {
    let saved: SavedMaterial = serde_json::from_str(&STORED.replace("Paint", "LaterPaint"))?;
    let later: LaterPaint = saved.load(&mut assets())?;
    assert_eq!((later.color, later.roughness, later.sheen), ([0.1, 0.25, 1.0], 0.3, 0.75));
    assert_eq!((later.grain.to_raw(), later.flakes.to_raw(), later.head.opacity), (5, 4, 0.5));
    assert!(saved.unknown_fields::<LaterPaint>().eq(["coats", "filter", "finish", "primer"]));
    Ok(())
}

#[test]
fn extreme_floats_survive_json() -> Outcome {
    for shade in [-0.0, f32::MAX, 1e-45, 1e19, -16_777_216.0, f32::NEG_INFINITY, f32::NAN] {
        let text =
            serde_json::to_string(&SavedMaterial::new(&Primer { shade, ..Default::default() }, &assets())?)?;
        let loaded: Primer = serde_json::from_str::<SavedMaterial>(&text)?.load(&mut assets())?;
        assert_eq!(loaded.shade.to_bits(), shade.to_bits(), "{text}");
    }
    Ok(())
}

#[test]
fn a_head_that_is_partly_saved_keeps_its_other_defaults() -> Outcome {
    let text =
        r#"{ "format": 1, "material": "Primer", "fields": { "head": { "flags": ["AlphaTested", 256] } } }"#;
    let primer: Primer = serde_json::from_str::<SavedMaterial>(text)?.load(&mut assets())?;
    assert!(primer.head.opacity == 1.0 && primer.head.flags.contains(MaterialFlag::AlphaTested));
    // The bits that `MaterialFlag` doesn't name are the user's.
    let mut store = Materials::default();
    let instance = store.insert(primer)?;
    let saved = SavedMaterial::new(&store.get(instance)?, &assets())?;
    assert_eq!(serde_json::to_string(&saved.fields["head"])?, r#"{"flags":["AlphaTested",256],"opacity":1}"#);
    Ok(())
}

#[test]
fn a_file_that_does_not_fit_says_why() -> Outcome {
    for (from, to, reasons) in [
        ("\"format\": 1", "\"format\": 2", ["format 2", "newer"]),
        ("Paint", "Primer", ["`Paint`", "saved from a `Primer`"]),
        ("0.25, 1]", "0.25]", ["`color`", "a list of 3"]),
        ("0.25, 1]", "0.25, 1e60]", ["`color`", "expected f32, found 1e60"]),
        ("Gloss", "Satin", ["`finish`", "Matt"]),
        ("oak", "elm", ["`grain`", "elm.png"]),
        ("\"coats\": 3", "\"coats\": -3", ["`coats`", "u32"]),
    ] {
        let saved: SavedMaterial = serde_json::from_str(&STORED.replace(from, to))?;
        assert_has(saved.load::<Paint>(&mut assets()).unwrap_err(), &reasons);
    }
    assert_has(SavedMaterial::new(&stored_paint(), &AssetNames::default()).unwrap_err(), &["no asset name"]);
    Ok(())
}
