//! The structs and their values, which are the same bytes on every API.

use shader_runtime::glam::{Mat4, Vec2, Vec3, vec2, vec3};
use shader_runtime::prelude::*;

/// The width and height of the picture.
pub const SIZE: u32 = 256;
/// A texture of two by two texels.
pub const PATTERN: [[u8; 4]; 4] = [[255; 4], [255, 90, 60, 255], [60, 120, 255, 255], [40, 40, 40, 255]];

#[shader_struct(tight)]
pub struct Corner {
    pub position: Vec2,
    pub uv: Vec2,
}

#[shader_struct(table)]
pub struct Pose {
    pub repeats: u8,
    pub transform: Mat4,
}

#[shader_struct]
pub struct Lamp {
    pub reach: f32,
    pub color: Vec3,
    pub position: Vec2,
}

#[shader_struct]
pub struct Lighting {
    pub ambient: f32,
    pub lamps: [Lamp; 2],
    pub grade: Mat4,
}

/// Two triangles.
pub fn corners() -> [Corner; 6] {
    let corner = |(x, y)| Corner::new(vec2(x, y) * 2.0 - 1.0, vec2(x, y));
    [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)].map(corner)
}

/// Off the centre and sheared, so that a flipped picture or a transposed matrix shows.
pub fn pose() -> Pose {
    let columns =
        [[0.5, 0.0, 0.0, 0.0], [0.25, 0.5, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.126, 0.25, 0.5, 1.0]];
    Pose { repeats: 2, transform: Mat4::from_cols_array_2d(&columns) }
}

pub fn lighting() -> Lighting {
    let warm = Lamp::new(1.0, vec3(1.0, 0.8, 0.4), vec2(-0.2, 0.0));
    let cool = Lamp::new(0.7, vec3(0.2, 0.6, 1.0), vec2(0.6, 0.6));
    Lighting::new(0.2, [warm, cool], Mat4::from_translation(vec3(0.0, 0.02, 0.1)))
}
