//! The scene's geometry, in one vertex buffer and one index buffer.

use std::f32::consts::{PI, TAU};

use shader_runtime::glam::{Vec2, Vec3, vec2, vec3};
use shader_runtime::library::{SurfaceInstance, SurfaceVertex};

#[derive(Default)]
pub struct Meshes {
    pub vertices: Vec<SurfaceVertex>,
    pub indices: Vec<u32>,
}

impl Meshes {
    pub fn sphere(&mut self) -> SurfaceInstance {
        self.grid([64, 32], |uv| {
            let (around, down) = (Vec2::from_angle(uv.x * TAU), Vec2::from_angle(uv.y * PI));
            let normal = vec3(around.y * down.y, down.x, around.x * down.y);
            (normal, normal, vec3(around.x, 0.0, -around.y))
        })
    }

    /// A square from -1 to 1 that faces up.
    pub fn floor(&mut self) -> SurfaceInstance {
        self.grid([8, 8], |uv| (vec3(uv.x * 2.0 - 1.0, 0.0, uv.y * 2.0 - 1.0), Vec3::Y, Vec3::X))
    }

    /// `at` gives a position, a normal and a tangent.
    fn grid(
        &mut self,
        [columns, rows]: [u32; 2],
        at: impl Fn(Vec2) -> (Vec3, Vec3, Vec3),
    ) -> SurfaceInstance {
        let (first_vertex, first_index) = (self.vertices.len() as u32, self.indices.len() as u32);
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let uv = vec2(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal, tangent) = at(uv);
            self.vertices.push(SurfaceVertex::new(
                position.into(),
                normal.into(),
                tangent.extend(1.0).into(),
                uv.into(),
            ));
            if row < rows && column < columns {
                let (corner, below) = (row * (columns + 1) + column, (row + 1) * (columns + 1) + column);
                self.indices.extend([corner, below, corner + 1, corner + 1, below, below + 1]);
            }
        }
        SurfaceInstance {
            first_vertex,
            first_index,
            triangle_count: columns * rows * 2,
            ..SurfaceInstance::default()
        }
    }
}
