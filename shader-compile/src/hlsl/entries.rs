//! Decides which functions are entry points, and of what stage.

use std::collections::BTreeMap;

use shader_package::Stage;

use super::lexer::is_word_byte;
use super::outline::{Function, Outline};

const ABBREVIATIONS: [(&str, Stage); 10] = [
    ("vs", Stage::Vertex),
    ("ps", Stage::Pixel),
    ("fs", Stage::Pixel),
    ("cs", Stage::Compute),
    ("gs", Stage::Geometry),
    ("hs", Stage::Hull),
    ("ds", Stage::Domain),
    ("ms", Stage::Mesh),
    ("as", Stage::Task),
    ("ts", Stage::Task),
];

/// A function that is, or looks like, an entry point.
pub(crate) struct Candidate<'a> {
    pub name: &'a str,
    pub offset: usize,
    /// `None` if nothing says.
    pub stage: Option<Stage>,
}

/// Finds the entry points of `file`. `is_own` says whether an offset is in that file and not in a header.
pub(crate) fn find<'a>(
    outline: &Outline<'a>,
    file: &str,
    named: &BTreeMap<String, Stage>,
    is_own: impl Fn(usize) -> bool,
) -> Vec<Candidate<'a>> {
    let is_used = |name: &str| {
        let uses =
            |user: &Function| mentions(user.body, name) || user.attribute("patchconstantfunc") == Some(name);
        outline.functions.iter().any(uses)
    };
    let mut found: Vec<Candidate> = Vec::new();
    for function in &outline.functions {
        let name = function.name;
        let by_name = stage_of_name(name);
        let stage = named.get(name).copied().or_else(|| function.attribute("shader")?.parse().ok());
        let stage = stage.or_else(|| stage_of_attributes(function, by_name.map(|found| found.0)));
        let stage = stage.or_else(|| match by_name {
            Some((stage, true)) => Some(stage),
            // `PS_shadow` is an entry point unless something calls it, and unless it lacks what its stage needs.
            Some((stage @ (Stage::Vertex | Stage::Pixel), false))
                if is_own(function.offset) && !is_used(name) =>
            {
                Some(stage)
            }
            _ => stage_of_file(file).filter(|_| name == "main"),
        });
        let is_suspect =
            || name == "main" || function.has_semantic && is_own(function.offset) && !is_used(name);
        if (stage.is_some() || is_suspect()) && found.iter().all(|other| other.name != name) {
            found.push(Candidate { name, offset: function.offset, stage });
        }
    }
    found
}

pub(crate) fn stage_of_extension(extension: &str) -> Option<Stage> {
    Some(match extension {
        "vert" => Stage::Vertex,
        "frag" => Stage::Pixel,
        "comp" => Stage::Compute,
        "geom" => Stage::Geometry,
        "tesc" => Stage::Hull,
        "tese" => Stage::Domain,
        "task" => Stage::Task,
        "mesh" => Stage::Mesh,
        "rgen" => Stage::RayGeneration,
        "rmiss" => Stage::Miss,
        "rchit" => Stage::ClosestHit,
        "rahit" => Stage::AnyHit,
        "rint" => Stage::Intersection,
        "rcall" => Stage::Callable,
        _ => return None,
    })
}

fn stage_of_attributes(function: &Function, by_name: Option<Stage>) -> Option<Stage> {
    let has = |name| function.attribute(name).is_some();
    Some(match function.attribute("shader") {
        Some("amplification") => Stage::Task,
        // DXC ignores the attribute on a helper.
        _ if has("numthreads") && !function.returns_nothing() => return None,
        _ if has("numthreads") && has("outputtopology") => Stage::Mesh,
        _ if has("numthreads")
            && (by_name == Some(Stage::Task) || mentions(function.body, "DispatchMesh")) =>
        {
            Stage::Task
        }
        _ if has("numthreads") => Stage::Compute,
        _ if has("maxvertexcount") => Stage::Geometry,
        _ if has("patchconstantfunc") => Stage::Hull,
        _ if has("domain") => Stage::Domain,
        _ => return None,
    })
}

/// The stage in a name such as `VS_main`, `MainPS` or `PSShadow`, and whether the rest is just `main`.
fn stage_of_name(name: &str) -> Option<(Stage, bool)> {
    let (start, after) = name.split_at_checked(2)?;
    let (before, end) = name.split_at_checked(name.len() - 2)?;
    let is_upper = |text: &str| text.bytes().all(|byte| byte.is_ascii_uppercase());
    let starts_word = matches!(after.as_bytes(), [] | [b'_', ..] | [b'A'..=b'Z', b'a'..=b'z', ..]);
    let ends_word =
        before.ends_with('_') || is_upper(end) && before.ends_with(|last: char| !last.is_ascii_uppercase());
    let (stage, rest) = abbreviation(start)
        .filter(|_| starts_word)
        .zip(Some(after))
        .or_else(|| abbreviation(end).filter(|_| ends_word).zip(Some(before)))?;
    Some((stage, rest.trim_matches('_').eq_ignore_ascii_case("main")))
}

/// The stage in a file name such as `blur_cs.hlsl`, `BlurCS.hlsl`, `blur.cs.hlsl` or `blur.comp`.
fn stage_of_file(file: &str) -> Option<Stage> {
    let name = file.rsplit('/').next()?;
    let stem = name
        .rsplit_once('.')
        .filter(|(_, extension)| extension.eq_ignore_ascii_case("hlsl"))
        .map_or(name, |parts| parts.0);
    let last_word = stem.rsplit(['.', '_', '-']).next()?;
    let capitals = stem.split_at_checked(stem.len().checked_sub(2)?).map(|parts| parts.1);
    let capitals = capitals.filter(|end| end.bytes().all(|byte| byte.is_ascii_uppercase()));
    stage_of_extension(last_word).or_else(|| abbreviation(last_word)).or_else(|| abbreviation(capitals?))
}

fn abbreviation(text: &str) -> Option<Stage> {
    ABBREVIATIONS.iter().find(|(short, _)| short.eq_ignore_ascii_case(text)).map(|(_, stage)| *stage)
}

fn mentions(text: &str, word: &str) -> bool {
    let is_inside_word = |at: usize| text.as_bytes().get(at).is_some_and(|byte| is_word_byte(*byte));
    text.contains(word)
        && text
            .match_indices(word)
            .any(|(at, _)| !is_inside_word(at.wrapping_sub(1)) && !is_inside_word(at + word.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(file: &str, text: &str, expected: &[(&str, Option<Stage>)]) {
        let found = find(&Outline::new(text), file, &BTreeMap::new(), |_| true);
        assert_eq!(found.iter().map(|entry| (entry.name, entry.stage)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn names_give_stages() {
        let text = "void VS_main() {} void PSMain() {} void main_ps() {} void ShadowVS() {} void PSNR() {} void steps() {}";
        let (vertex, pixel) = (Some(Stage::Vertex), Some(Stage::Pixel));
        check(
            "a.hlsl",
            text,
            &[("VS_main", vertex), ("PSMain", pixel), ("main_ps", pixel), ("ShadowVS", vertex)],
        );
    }

    #[test]
    fn a_called_function_is_a_helper() {
        check(
            "a.hlsl",
            "void PS_light() {} void PS_main() { PS_light(); }",
            &[("PS_main", Some(Stage::Pixel))],
        );
    }

    #[test]
    fn a_stray_attribute_on_a_helper_is_ignored() {
        check("a.hlsl", "[numthreads(8,1,1)] bool is_visible(float4 at) { return true; }", &[]);
    }

    #[test]
    fn attributes_give_stages() {
        let text = r#"[numthreads(8,1,1)] void blur() {} [shader("miss")] void sky() {}
            [outputtopology("triangle")] [NumThreads(1,1,1)] void emit() {}"#;
        check(
            "a.hlsl",
            text,
            &[("blur", Some(Stage::Compute)), ("sky", Some(Stage::Miss)), ("emit", Some(Stage::Mesh))],
        );
    }

    #[test]
    fn file_names_give_the_stage_of_main() {
        for file in ["x/blur_ps.hlsl", "BlurPS.hlsl", "blur.frag", "blur.frag.hlsl", "blur.ps.hlsl"] {
            check(file, "void main() {}", &[("main", Some(Stage::Pixel))]);
        }
        check("maps.hlsl", "void main() {}", &[("main", None)]);
    }

    #[test]
    fn other_blocks_are_not_functions() {
        check("a.hlsl", "cbuffer VS_main : register(b0) { float a; } struct S { void PS_main() {} };", &[]);
    }
}
