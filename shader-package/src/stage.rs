//! Shader stages and compile targets.

use std::{fmt, str::FromStr};

/// Declares an enum with the one spelling that settings, pragmas, messages and the command line use.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub enum $name {
            $(#[cfg_attr(feature = "serde", serde(rename = $text))] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().copied().find(|value| value.name() == text);
                found.ok_or_else(|| format!("`{text}` is not one of {}", [$($text),*].join(", ")))
            }
        }
    };
}

spelled! {
    /// A shader stage. Graphics stages are in pipeline order.
    Stage {
        Vertex = "vertex",
        Hull = "hull",
        Domain = "domain",
        Geometry = "geometry",
        Task = "task",
        Mesh = "mesh",
        Pixel = "pixel",
        Compute = "compute",
        RayGeneration = "raygeneration",
        Miss = "miss",
        ClosestHit = "closesthit",
        AnyHit = "anyhit",
        Intersection = "intersection",
        Callable = "callable",
    }
}

spelled! {
    /// A form that shaders are compiled to.
    Target {
        Spirv = "spirv",
        Dxil = "dxil",
        Msl = "msl",
        Glsl = "glsl",
        Essl = "essl",
        Wgsl = "wgsl",
    }
}

impl Stage {
    pub fn is_graphics(self) -> bool {
        self < Self::Compute
    }

    pub fn is_ray_tracing(self) -> bool {
        self > Self::Compute
    }
}
