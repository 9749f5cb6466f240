//! `candymill play --show`

use std::ops::RangeInclusive;
use std::path::Path;

use super::console::{print_with, say_warning, terminal_width};
use super::paths;
use crate::io::OutputFormat;
use crate::io::input::Found;
use crate::io::output;
use crate::json::RecordError;
use crate::pipeline::play::Play;
use crate::pipeline::{Options, Records};
use crate::render::{game, picture, terminal};
use candymill_base::error::{Error, Result};
use candymill_base::text::printable;

/// Draws game `number` of the first level, or only some of its `moves`.
pub fn watch(
    found: Found,
    options: &Options,
    play: &Play,
    number: u64,
    moves: Option<RangeInclusive<u32>>,
    svg: Option<&Path>,
) -> Result<()> {
    let [svg] = paths::open([(svg, OutputFormat::Svg)], &found)?;
    let names = Vec::from_iter(found.inputs.iter().map(|input| printable(&input.name)));
    let mut records = Records::of_levels(found.inputs, options);
    let Some(frame) = records.next_frame()? else {
        return Err(Error::Request("there is no level to show: the input is empty".into()));
    };
    let source = format!("{}:{}", names[frame.location.input], frame.location.line);
    let level = records.parse_level(&frame).map(|(level, ..)| level);
    let level = level.map_err(|error| records.blame(&frame, &error))?;
    for doubt in level.doubts() {
        say_warning(&format!("{source}: {doubt}"));
    }
    let drawing = game::of_play(options.engine, &level, play.players[0], play.seed, number, moves)
        .map_err(|error| records.blame(&frame, &RecordError::Level(error)))?;
    let Some(mut svg) = svg else {
        return print_with(|out| terminal::draw(&drawing, &source, terminal_width(), out));
    };
    svg.write_side_file(|out| picture::draw(&drawing, &source, out))?;
    output::commit([Some(svg)])
}
