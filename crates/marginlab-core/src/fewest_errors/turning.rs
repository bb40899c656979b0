//! A line that turns about one point, and the errors that it makes on the way.
//!
//! Any line can slide until it meets a point, and then turn a little to miss all others, with no
//! point changing sides. So every way to split the points comes up between two neighbouring
//! angles about some pivot, with the pivot itself on whichever side suits it.

use std::cmp::Ordering;

use robust::{Coord, orient2d};

use crate::costs::{Cost, Costs, binade};
use crate::simd::{ROUNDER, vectorized};
use crate::vector::clip;
use crate::{DatasetView, Label};

/// Whole numbers of up to this many digits are exact in `f64`, with room to round to them.
const DECIMAL_DIGITS: i32 = 15;
/// Powers of ten are exact in `f64` up to this one.
const DECIMAL_PLACES: u32 = 22;
/// Below this share of a feature's greatest value, orientation tests could underflow.
const NEGLIGIBLE: f64 = 1e-140;
/// Speed only. Half a turn has this many ticks. Angles two ticks apart are surely in order, and
/// nearer ones are compared exactly.
const TICKS: f64 = (1u64 << 31) as f64;
/// Speed only. A sector holds about this many points.
const POINTS_PER_SECTOR: usize = 8;
/// Speed only. So many wide sectors rule out most pivots, before the narrow ones are tried.
const WIDE_SECTORS: usize = 64;
/// Added to the tick of a direction that points downward.
const OPPOSITE: u32 = TICKS as u32;

/// The distinct rows.
pub(super) struct Points {
    points: Vec<Point>,
    /// What takes each coordinate to a range of 1, which spreads the angles evenly.
    stretch: [f64; 2],
    /// What takes each feature to its coordinate, relative to the other.
    units: [f64; 2],
    /// The cost of all negative rows, and of all rows.
    negatives: Cost,
    total: Cost,
    /// The points' two coordinates, for loops that take many at a time.
    columns: [Vec<f64>; 2],
    /// Each point's tick as seen from the pivot, perhaps plus [`OPPOSITE`].
    bearings: Vec<u32>,
    /// The other points, as seen from the pivot.
    spokes: Vec<Spoke>,
    sectors: Vec<Sector>,
}

#[derive(Clone, Copy)]
struct Point {
    at: [f64; 2],
    /// The cost of its positive rows less that of its negative ones: what calling it positive saves.
    surplus: Cost,
}

/// The direction from the pivot to a point, or the opposite one, whichever points upward.
#[derive(Clone, Copy)]
struct Spoke {
    tick: u32,
    point: u32,
    is_opposite: bool,
}

/// The surplus of the points in a range of bearings: of the negative ones, and of the positive.
type Sector = [Cost; 2];

/// A direction for the plane, and the errors that it allows in exact arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub normal: [f64; 2],
    pub errors: Cost,
}

impl Points {
    pub fn new(data: &DatasetView, costs: &Costs) -> Self {
        let mut columns = [0, 1].map(|feature| {
            let axis = [0, 1].map(|other| f64::from(other == feature));
            data.products(&axis)
        });
        let units = columns.each_mut().map(|column| to_coordinates(column));
        let mut points = Vec::from_iter(data.labels().iter().enumerate().map(|(row, &label)| {
            let surplus = Cost::from(label as i8) * costs.of(row);
            Point { at: [columns[0][row], columns[1][row]], surplus }
        }));
        points.sort_unstable_by(|a, b| a.at.partial_cmp(&b.at).unwrap_or(Ordering::Equal));
        points.dedup_by(|next, kept| {
            let repeats = next.at == kept.at;
            kept.surplus += if repeats { next.surplus } else { 0 };
            repeats
        });
        // Rows that cancel cost the same on either side.
        points.retain(|point| point.surplus != 0);
        let stretch = columns.each_ref().map(|column| {
            let range = column.iter().map(|x| (x - column[0]).abs()).fold(0.0, f64::max);
            if range > 0.0 { 1.0 / range } else { 1.0 }
        });
        let negatives = (0..data.rows()).filter(|&row| data.labels()[row] == Label::Negative);
        Self {
            columns: [0, 1].map(|axis| points.iter().map(|point| point.at[axis]).collect()),
            bearings: vec![0; points.len()],
            sectors: Vec::new(),
            points,
            stretch,
            units: units.map(|unit| unit / units[0].max(units[1])),
            negatives: costs.total(negatives),
            total: costs.total(0..data.rows()),
            spokes: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// The best line through `pivot` with fewer errors than `limit`, and the best that has room
    /// to turn, in case rounding spoils the first.
    pub fn best_lines(&mut self, pivot: usize, limit: Cost) -> [Option<Line>; 2] {
        let Point { at: centre, surplus } = self.points[pivot];
        // Swapping the sides turns every error into a right answer and back.
        let (total, gain, loss) = (self.total, surplus.max(0), surplus.min(0));
        let better_side = |errors: Cost| (errors - gain).min(total - errors + loss);
        self.look_from(centre);
        let (narrow, mut errors) = ((self.len() / POINTS_PER_SECTOR + 1).next_power_of_two(), 0);
        for sectors in [WIDE_SECTORS.min(narrow), narrow] {
            errors = self.tally(pivot, sectors);
            if !self.may_reach(errors, limit + gain, total + loss - limit) {
                return [None; 2];
            }
        }
        self.spokes.clear();
        for (point, &bearing) in (0..).zip(&self.bearings) {
            self.spokes.push(Spoke {
                tick: bearing % OPPOSITE,
                point,
                is_opposite: bearing >= OPPOSITE,
            });
        }
        self.spokes.remove(pivot);
        self.spokes.sort_unstable_by_key(|spoke| spoke.tick);
        let order = |a: &Spoke, b: &Spoke| compare(&self.points, centre, *a, *b);
        for close in self.spokes.chunk_by_mut(|a, b| b.tick - a.tick <= 1) {
            if let [first, _, _, ..] = *close {
                // Exact tests are slow on nearly collinear points. One each puts them nearly in order.
                close.sort_by_cached_key(|&spoke| {
                    let [x, y] = self.points[spoke.point as usize].at;
                    let length = (x - centre[0]).abs() + (y - centre[1]).abs();
                    let bits =
                        (turn(&self.points, centre, first, spoke) / length + 0.0).to_bits() as i64;
                    if bits < 0 { bits ^ i64::MAX } else { bits }
                });
            }
            close.sort_by(order);
        }

        let mut best: [Option<(Cost, i64, usize)>; 2] = [None; 2];
        for (place, spoke) in self.spokes.iter().enumerate() {
            errors += self.change(*spoke);
            if better_side(errors) >= limit {
                continue;
            }
            let room = match self.spokes.get(place + 1) {
                Some(next) if order(spoke, next).is_eq() => continue,
                Some(next) => i64::from(next.tick) - i64::from(spoke.tick),
                None => i64::from(self.spokes[0].tick) + TICKS as i64 - i64::from(spoke.tick),
            };
            let found = (better_side(errors), -room, place);
            for best in &mut best[..if room > 1 { 2 } else { 1 }] {
                *best = Some(best.map_or(found, |best| best.min(found)));
            }
        }
        best.map(|best| {
            best.map(|(errors, _, place)| Line { normal: self.normal_after(centre, place), errors })
        })
    }

    /// Takes the points' bearings from `centre`. Its own means nothing.
    fn look_from(&mut self, centre: [f64; 2]) {
        let ([xs, ys], stretch) = (&self.columns, self.stretch);
        vectorized(
            #[inline(always)]
            || {
                for ((bearing, &x), &y) in self.bearings.iter_mut().zip(xs).zip(ys) {
                    let [x, y] = direction(centre, [x, y], stretch);
                    let is_opposite = (y < 0.0) | ((y == 0.0) & (x < 0.0));
                    let upward_x = if is_opposite { -x } else { x };
                    // It rises with the angle, from 0 to 1 in half a turn.
                    let angle = 0.5 - 0.5 * upward_x / (x.abs() + y.abs());
                    let tick = clip((angle * TICKS).floor(), TICKS - 1.0);
                    let half_turn = if is_opposite { TICKS } else { 0.0 };
                    *bearing = (tick + half_turn + ROUNDER).to_bits() as u32;
                }
            },
        );
    }

    /// Sums the other points' surplus in so many `sectors` for each half of a turn. Returns the errors
    /// with the left of the line positive and the pivot negative. The line starts just short of
    /// level, so that all points along upward spokes are on its left.
    fn tally(&mut self, pivot: usize, sectors: usize) -> Cost {
        self.sectors.clear();
        self.sectors.resize(2 * sectors, [0; 2]);
        let shift = OPPOSITE.ilog2() - sectors.ilog2();
        for others in [0..pivot, pivot + 1..self.len()] {
            for (bearing, point) in self.bearings[others.clone()].iter().zip(&self.points[others]) {
                self.sectors[(bearing >> shift) as usize][usize::from(point.surplus > 0)] +=
                    point.surplus;
            }
        }
        self.total - self.negatives - self.sectors[..sectors].as_flattened().iter().sum::<Cost>()
    }

    /// What the errors change by when the line passes this spoke.
    fn change(&self, spoke: Spoke) -> Cost {
        let surplus = self.points[spoke.point as usize].surplus;
        if spoke.is_opposite { -surplus } else { surplus }
    }

    /// Whether the errors, from `start`, might fall below `low` or rise above `high` during the turn.
    /// This needs no sort: at best, all falls in a sector come before its rises, or the reverse. A
    /// spoke at the edge may belong to the next sector, so each is taken together with that.
    fn may_reach(&self, mut start: Cost, low: Cost, high: Cost) -> bool {
        let (upward, downward) = self.sectors.split_at(self.sectors.len() / 2);
        let mut before = [0; 2];
        upward.iter().zip(downward).any(|(up, down)| {
            let [falls, rises] = [up[0] - down[1], up[1] - down[0]];
            let may = start + before[0] + falls < low || start + before[1] + rises > high;
            (start, before) = (start + before[0] + before[1], [falls, rises]);
            may
        })
    }

    /// The normal, among the features, of a line between the spoke at `place` and the next.
    fn normal_after(&self, centre: [f64; 2], place: usize) -> [f64; 2] {
        let [first, second] = [place, place + 1].map(|place| {
            let spoke = self.spokes[place % self.spokes.len()];
            let [x, y] = direction(centre, self.points[spoke.point as usize].at, self.stretch);
            let side = if spoke.is_opposite == (place == self.spokes.len()) { 1.0 } else { -1.0 };
            [x, y].map(|part| side * part / (x.abs() + y.abs()))
        });
        let across = [-(first[1] + second[1]), first[0] + second[0]];
        [0, 1].map(|axis| across[axis] * self.stretch[axis] * self.units[axis])
    }
}

#[inline(always)]
fn direction(from: [f64; 2], to: [f64; 2], stretch: [f64; 2]) -> [f64; 2] {
    [(to[0] - from[0]) * stretch[0], (to[1] - from[1]) * stretch[1]]
}

/// The exact order of two spokes' angles.
fn compare(points: &[Point], centre: [f64; 2], a: Spoke, b: Spoke) -> Ordering {
    0.0.partial_cmp(&turn(points, centre, a, b)).unwrap_or(Ordering::Equal)
}

/// The cross product of two spokes, nearly, and with exactly the right sign.
fn turn(points: &[Point], centre: [f64; 2], a: Spoke, b: Spoke) -> f64 {
    let [centre, first, second] =
        [centre, points[a.point as usize].at, points[b.point as usize].at]
            .map(|[x, y]| Coord { x, y });
    let product = orient2d(first, second, centre);
    if a.is_opposite == b.is_opposite { product } else { -product }
}

/// Scales a feature, with no rounding, to magnitudes below 2, and returns the factor. Decimals are
/// made whole first.
fn to_coordinates(column: &mut [f64]) -> f64 {
    let largest = column.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
    let tens = (0..=DECIMAL_PLACES).map(|places| 10u128.pow(places) as f64);
    let decimal = tens
        .take_while(|ten| largest * ten < 10f64.powi(DECIMAL_DIGITS))
        .find(|ten| column.iter().all(|x| (x * ten).round() / ten == *x));
    let ten = decimal.unwrap_or(1.0);
    let unit = if largest > 0.0 { binade(largest * ten) } else { 1.0 };
    for x in column {
        let scaled = decimal.map_or(*x, |ten| (*x * ten).round()) / unit;
        *x = if scaled.abs() < NEGLIGIBLE { 0.0 } else { scaled };
    }
    ten / unit
}
