//! Figures, drawn from the stored tables alone, and pictures of a user's own rows.
//!
//! Each kind of chart has a file of its own, and lays out a page as a list of shapes. plotters
//! writes those as one SVG, from which resvg makes a PNG or a GIF's frame, and svg2pdf a PDF.
//! Every estimate, slope and verdict comes from [`crate::tables`].

mod axis;
mod boundary;
mod cloud;
mod contour;
mod direction;
mod drawing;
mod facets;
mod figure;
mod fonts;
mod format;
mod guides;
mod heatmap;
mod histogram;
mod legend;
mod lettering;
mod lines;
mod page;
mod pairs;
mod plane;
mod points;
mod raster;
mod rows;
mod scatter;
mod shaping;
mod svg;
mod theme;
mod ticks;
mod tiles;
mod updates;

pub use axis::Limits;
pub use figure::{Chart, Figure, Rendered};
pub use format::{Format, Plotted};
pub use guides::{Guide, Reference};
pub use pairs::PairsPlot;
pub(crate) use points::plain_label;
pub use rows::RowsPlot;
