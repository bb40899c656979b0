//! Several classes as two-class problems, and the way from those problems' scores back to classes.

use marginlab_core::Label;
use serde::{Deserialize, Serialize};

use crate::keys::{Domain, Key, Typed, Value};

/// With none, the data's shape and the learner decide.
pub(crate) const MULTICLASS: Key<Choice> = Key::new(
    "multiclass",
    Choice(None),
    "Several classes get a plane for each two of them, or for each against the rest; auto takes \
     pairs unless they would be too many or too wide",
);

/// `auto` takes pairs for up to so many classes, if the learner's fits are quick on few rows.
pub const MANY_CLASSES: usize = 500;
/// The same if any fit may take long, such as one that runs to its cap on overlapping classes.
pub const FEW_CLASSES: usize = 20;
/// `auto` takes pairs only if their planes hold at most so many weights in all.
const MOST_PAIRED_WEIGHTS: usize = 10_000_000;
/// Against the rest, a constant plane's score is raised by this much, and by as much again times its
/// class's share of the weight. That clears the rounding of the other planes' support vectors, which
/// have the same score, and puts the heaviest of such classes first.
const HEAD_START: f64 = 1e-4;

/// How several classes become two-class problems.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Multiclass {
    /// One for each two classes. Most votes win, and summed scores break ties.
    Pairs,
    /// One for each class against the rest. The highest score wins.
    Rest,
}

crate::choices!(Multiclass { Pairs = "pairs", Rest = "rest" });

impl Multiclass {
    /// What `auto` takes for so many classes and features, with a learner that allows pairs for up
    /// to `most_classes`.
    pub fn auto(classes: usize, features: usize, most_classes: usize) -> Self {
        let weights = Self::Pairs.problems(classes).saturating_mul(features);
        if classes <= most_classes && weights <= MOST_PAIRED_WEIGHTS {
            Self::Pairs
        } else {
            Self::Rest
        }
    }

    /// Its name in files and flags.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pairs => "pairs",
            Self::Rest => "rest",
        }
    }

    fn problems(self, classes: usize) -> usize {
        match self {
            Self::Pairs => classes.saturating_mul(classes.saturating_sub(1)) / 2,
            Self::Rest => classes,
        }
    }
}

/// The value of the key `multiclass`.
#[derive(Clone, Copy)]
pub(crate) struct Choice(pub Option<Multiclass>);

impl Typed for Choice {
    fn domain() -> Domain {
        Domain::Choice(vec!["auto", Multiclass::Pairs.name(), Multiclass::Rest.name()])
    }

    fn to_value(self) -> Option<Value> {
        Some(Value::Word(self.0.map_or("auto", Multiclass::name).to_owned()))
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(Self(Multiclass::from_value(value)))
    }
}

/// One two-class problem, by the numbers of its classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// The negative class. With none, it is all the others.
    pub negative: Option<u32>,
    /// The positive class.
    pub positive: u32,
}

impl Problem {
    /// The only problem of two classes.
    pub const TWO_CLASSES: Self = Self { negative: Some(0), positive: 1 };

    /// The label that the rows of one of its classes have in it.
    pub fn label(self, class: u32) -> Label {
        Label::from(class == self.positive)
    }
}

/// The two-class problems that stand for some classes.
///
/// ```
/// use marginlab::learn::{Multiclass, Reduction};
///
/// // Class 2 of the four has no rows.
/// let reduction = Reduction::new(4, vec![0, 1, 3], Multiclass::Pairs);
/// let pairs = reduction.problems().map(|problem| (problem.negative.unwrap(), problem.positive));
/// assert_eq!(Vec::from_iter(pairs), [(0, 1), (0, 3), (1, 3)]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    class_count: usize,
    present: Vec<u32>,
    multiclass: Multiclass,
    head_starts: Vec<f64>,
}

impl Reduction {
    /// Of `class_count` classes, only those that are `present` take part. They are at least two,
    /// rising. Two are one pair, whatever `multiclass` says.
    pub fn new(class_count: usize, present: Vec<u32>, multiclass: Multiclass) -> Self {
        let multiclass = if present.len() == 2 { Multiclass::Pairs } else { multiclass };
        Self { class_count, present, multiclass, head_starts: Vec::new() }
    }

    /// That of so many classes, all present.
    pub fn of_all(class_count: usize, multiclass: Multiclass) -> Self {
        Self::new(class_count, (0..class_count as u32).collect(), multiclass)
    }

    /// The same, with these amounts added to the planes' scores against the rest.
    pub fn with_head_starts(self, head_starts: Vec<f64>) -> Self {
        Self { head_starts, ..self }
    }

    /// The same, once it is known which problems' planes are constant. `totals` has each class's weight.
    pub(super) fn breaking_ties(self, are_constant: &[bool], totals: &[f64]) -> Self {
        if self.multiclass != Multiclass::Rest || !are_constant.contains(&true) {
            return self;
        }
        let all: f64 = totals.iter().sum();
        let head_start = |(&class, &is_constant): (&u32, &bool)| {
            // Rounded, so that the order in which the weights were summed cannot show.
            let share = f64::from((totals[class as usize] / all) as f32);
            f64::from(is_constant) * HEAD_START * (1.0 + share)
        };
        let head_starts = self.present.iter().zip(are_constant).map(head_start).collect();
        self.with_head_starts(head_starts)
    }

    /// The number of classes, absent ones included.
    pub fn class_count(&self) -> usize {
        self.class_count
    }

    /// The classes that take part.
    pub fn present(&self) -> &[u32] {
        &self.present
    }

    /// The other classes, which have no rows or no weight, and are never predicted.
    pub fn absent(&self) -> impl Iterator<Item = u32> {
        (0..self.class_count as u32).filter(|class| self.present.binary_search(class).is_err())
    }

    /// How they are reduced, if more than two take part.
    pub fn multiclass(&self) -> Option<Multiclass> {
        (self.present.len() > 2).then_some(self.multiclass)
    }

    /// What is added to each plane's score against the rest. Empty if nothing is.
    pub fn head_starts(&self) -> &[f64] {
        &self.head_starts
    }

    /// The number of problems.
    pub fn problem_count(&self) -> usize {
        self.multiclass.problems(self.present.len())
    }

    /// The problems: the pairs (0, 1), (0, 2), … with the later class positive, or each class in turn.
    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        self.present.iter().enumerate().flat_map(|(place, &class)| {
            let (negative, positives) = match self.multiclass {
                Multiclass::Pairs => (Some(class), &self.present[place + 1..]),
                Multiclass::Rest => (None, &self.present[place..=place]),
            };
            positives.iter().map(move |&positive| Problem { negative, positive })
        })
    }

    /// The matches of the class at this place among the present ones: each opponent's place, and
    /// the number of their pair.
    pub(super) fn matches(&self, place: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let count = self.present.len();
        let pair = move |a: usize, b: usize| a * (2 * count - a - 1) / 2 + (b - a - 1);
        let earlier = (0..place).map(move |other| (other, pair(other, place)));
        earlier.chain((place + 1..count).map(move |other| (other, pair(place, other))))
    }

    /// Whether the problems' scores are the classes' as they stand.
    pub(super) fn scores_classes_directly(&self) -> bool {
        let is_whole = self.present.len() == self.class_count && self.head_starts.is_empty();
        self.class_count == 2 || (is_whole && self.multiclass == Multiclass::Rest)
    }

    /// Appends a row's score for each class, from its score in each problem. The highest wins.
    pub(super) fn class_scores(&self, scores: &[f64], of_classes: &mut Vec<f64>) {
        let start = of_classes.len();
        of_classes.resize(start + self.class_count, f64::NEG_INFINITY);
        for (place, &class) in self.present.iter().enumerate() {
            of_classes[start + class as usize] = match self.multiclass {
                Multiclass::Rest => {
                    self.head_starts.get(place).map_or(scores[place], |extra| scores[place] + extra)
                }
                Multiclass::Pairs => {
                    let mut tally = Tally::default();
                    for (other, pair) in self.matches(place) {
                        tally.add(scores[pair], other < place);
                    }
                    tally.score()
                }
            };
        }
    }

    /// For pictures: by how much a row is inside each class's region, or below zero outside it.
    /// Unlike a count of votes, this passes smoothly through zero at a boundary. Two classes have
    /// one value, which is the score.
    pub fn leads(&self, scores: &[f64]) -> Vec<f64> {
        if self.class_count == 2 {
            return scores.to_vec();
        }
        let mut of_classes = Vec::new();
        self.class_scores(scores, &mut of_classes);
        let (winner, best) = highest(&of_classes);
        of_classes[winner] = f64::NEG_INFINITY;
        let second = highest(&of_classes).1;
        let mut leads = vec![-1.0; self.class_count];
        for (place, class) in self.present.iter().map(|&class| class as usize).enumerate() {
            let distance = match self.multiclass {
                Multiclass::Rest => best - if class == winner { second } else { of_classes[class] },
                Multiclass::Pairs => {
                    let own = |(other, pair): (_, usize)| {
                        Label::from(other < place).sign() * scores[pair]
                    };
                    self.matches(place).map(own).fold(f64::INFINITY, f64::min).abs()
                }
            };
            leads[class] = Label::from(class == winner).sign() * distance;
        }
        leads
    }
}

/// How one class has done in its matches on one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub votes: u32,
    sum: f64,
}

impl Tally {
    /// Takes the score of a pair in which the class is positive or not, and says whether it won.
    #[inline]
    pub fn add(&mut self, score: f64, is_positive: bool) -> bool {
        let has_won = (score > 0.0) == is_positive;
        self.votes += u32::from(has_won);
        self.sum += if is_positive { score } else { -score };
        has_won
    }

    /// The votes, and less than a third of one for the summed scores.
    pub fn score(self) -> f64 {
        // A user's learner may give infinite scores.
        let sum = if self.sum.is_finite() { self.sum } else { 0.0 };
        f64::from(self.votes) + sum / (3.0 * (sum.abs() + 1.0))
    }
}

/// The place and the value of the highest score, and of the first among equals.
#[inline]
pub(super) fn highest(scores: &[f64]) -> (usize, f64) {
    let higher = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    scores.iter().copied().enumerate().fold((0, f64::NEG_INFINITY), higher)
}
