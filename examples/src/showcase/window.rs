//! The showcase in a window, with hot reload and a slider for each number in the materials' reflection.
//!
//! Frames are read back and shown by the window library, which keeps a swapchain out of the example.

use font8x8::{BASIC_FONTS, UnicodeFonts};
use minifb::{Key, MouseButton, MouseMode, Window, WindowOptions};
use shader_runtime::glam::{UVec2, uvec2};
use shader_runtime::material::Materials;
use shader_runtime::{prelude::*, vulkan::Headless};
use test_support::Outcome;

use super::Renderer;
use crate::shaders;

const VIEW: UVec2 = uvec2(840, 520);
const WIDTH: usize = VIEW.x as usize + 320;
const ROW: usize = 13;
/// The columns that a slider covers.
const TRACK: std::ops::Range<usize> = WIDTH - 110..WIDTH - 10;

pub fn run(gpu: &Headless) -> Outcome {
    let mut renderer = Renderer::new(gpu, VIEW, true)?;
    // SAFETY: the pipelines' descriptions hold no handles of ours.
    let reloads = unsafe { shaders::hot_reload().start_for(&renderer.pipelines)? };
    let mut window = Window::new(
        "Showcase: drag a slider, turn with the arrow keys, or save a shader",
        WIDTH,
        VIEW.y as usize,
        WindowOptions::default(),
    )?;
    window.set_target_fps(60);
    let (mut angle, mut status) = (0.0, String::new());
    while window.is_open() && !window.is_key_down(Key::Escape) {
        match reloads.poll() {
            Some(Ok(new)) => {
                status = format!("Reloaded {}", new.reload.changed.join(", "));
                renderer.heap.retire(new.apply(&mut renderer.pipelines));
                renderer.filter_sky()?;
            }
            Some(Err(error)) => status = error.to_string(),
            None => {}
        }
        angle +=
            0.04 * (f32::from(window.is_key_down(Key::Right)) - f32::from(window.is_key_down(Key::Left)));
        let mouse = window.get_mouse_pos(MouseMode::Discard).map(|(x, y)| (x as usize, y as usize));
        let mut panel = Panel {
            pixels: vec![0x20_2228; WIDTH * VIEW.y as usize],
            top: 8,
            mouse,
            is_pressed: window.get_mouse_down(MouseButton::Left),
        };
        for (row, rendered) in
            panel.pixels.chunks_mut(WIDTH).zip(renderer.frame(angle)?.chunks(VIEW.x as usize))
        {
            row.iter_mut()
                .zip(rendered)
                .for_each(|(pixel, [r, g, b, _])| *pixel = u32::from_be_bytes([0, *r, *g, *b]));
        }
        let (materials, (gold, worn, lattice, tiles)) =
            (&mut renderer.scene.materials, renderer.scene.tunable);
        panel.material(materials, gold)?;
        panel.material(materials, worn)?;
        panel.material(materials, lattice)?;
        panel.material(materials, tiles)?;
        status.lines().enumerate().for_each(|(index, line)| panel.text(8, 8 + index * ROW, line));
        window.update_with_buffer(&panel.pixels, WIDTH, VIEW.y as usize)?;
    }
    Ok(())
}

struct Panel {
    pixels: Vec<u32>,
    /// Where the next row goes.
    top: usize,
    mouse: Option<(usize, usize)>,
    is_pressed: bool,
}

impl Panel {
    fn material<M: Material>(&mut self, materials: &mut Materials, instance: MaterialRef<M>) -> Outcome {
        self.top += 6;
        self.label(M::NAME);
        Ok(materials.update(instance, |material| {
            for (index, field) in M::FIELDS.iter().enumerate() {
                let Some(((min, max), values)) = field.min.zip(field.max).zip(material.floats_mut(index))
                else {
                    continue;
                };
                for (lane, value) in values.iter_mut().enumerate() {
                    self.slider(value, min as f32, max as f32, field.docs);
                    self.label(&format!(" {} {value:.2}", if lane == 0 { field.name } else { "" }));
                }
            }
        })?)
    }

    fn slider(&mut self, value: &mut f32, min: f32, max: f32, docs: &str) {
        if let Some((x, _)) =
            self.mouse.filter(|(x, y)| *x + 8 >= TRACK.start && (self.top..self.top + ROW).contains(y))
        {
            self.text(8, VIEW.y as usize - ROW, docs);
            if self.is_pressed {
                *value = min
                    + (max - min) * (x.clamp(TRACK.start, TRACK.end) - TRACK.start) as f32
                        / TRACK.len() as f32;
            }
        }
        let filled = TRACK.start + ((*value - min) / (max - min) * TRACK.len() as f32) as usize;
        for (y, x) in (self.top..self.top + 8).flat_map(|y| TRACK.map(move |x| (y, x))) {
            self.plot(x, y, if x < filled { 0xe8_a040 } else { 0x44_4850 });
        }
    }

    fn label(&mut self, text: &str) {
        self.text(VIEW.x as usize + 4, self.top, text);
        self.top += ROW;
    }

    fn text(&mut self, left: usize, top: usize, text: &str) {
        for (index, glyph) in text.chars().filter_map(|character| BASIC_FONTS.get(character)).enumerate() {
            let lit = (0..64).filter(|bit| glyph[bit / 8] >> (bit % 8) & 1 == 1);
            lit.for_each(|bit| self.plot(left + index * 8 + bit % 8, top + bit / 8, 0xff_ffff));
        }
    }

    fn plot(&mut self, x: usize, y: usize, color: u32) {
        self.pixels.get_mut(y * WIDTH + x).filter(|_| x < WIDTH).into_iter().for_each(|pixel| *pixel = color);
    }
}
