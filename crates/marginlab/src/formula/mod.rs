//! Formulas, as `[columns]` and the keys of `[data]` have them. A formula is data: it has limits
//! of size, and can only do arithmetic. NaN stands for null.

mod functions;
mod limits;
mod syntax;

use marginlab_io::text::{self, grouped, quoted};

use functions::{Body, CONSTANTS, FUNCTIONS, OPERATORS};
use syntax::Tree;
pub use syntax::is_name;

/// The most steps in a formula, with those of the formulas that it names.
const MOST_STEPS: usize = 2000;

/// A formula, as steps that each use only earlier ones. No step is there twice.
///
/// ```
/// use marginlab::formula::Formula;
///
/// let formula = Formula::parse("-x^2 + max(y, 1e-3)")?;
/// assert_eq!(formula.inputs(), ["x", "y"]);
/// assert_eq!(formula.value(|input| [3.0, 10.0][input]), 1.0);
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Formula {
    inputs: Vec<String>,
    steps: Vec<Step>,
    result: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Number(f64),
    /// By its place among the inputs.
    Input(usize),
    Call(Function, [usize; 2]),
    /// Null unless it is finite.
    Finite(usize),
    /// Without the trace of binary rounding that makes 3·0.1 differ from 0.3.
    Tidy(usize),
}

#[derive(Clone, Copy, Debug)]
struct Function(&'static (&'static str, Body));

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.0.0 == other.0.0
    }
}

/// Why the names in a formula cannot be resolved.
#[derive(Clone, Debug, PartialEq)]
pub enum Unresolved {
    /// This one means nothing.
    Unknown(String),
    /// With the formulas that it names, it is past the limit, which this message gives.
    TooLong(String),
}

impl Formula {
    /// Reads a formula. Every name that is no function's is an input, until it is [resolved](Self::resolved).
    ///
    /// # Errors
    /// The mistake, and perhaps a remedy on a second line.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut formula = Self::default();
        let result = formula.add_tree(&syntax::parse(text)?)?;
        formula.result = formula.add(Step::Finite(result));
        Ok(formula)
    }

    /// The formula that is just this input.
    pub fn input(name: &str) -> Self {
        Self { inputs: vec![name.to_owned()], steps: vec![Step::Input(0)], result: 0 }
    }

    /// The same, with the formula that each name means in its place. A name with no `meaning` may
    /// be a constant, such as `pi`.
    pub fn resolved(&self, meaning: impl Fn(&str) -> Option<Self>) -> Result<Self, Unresolved> {
        let mut resolved = Self::default();
        let mut places = Vec::new();
        for name in &self.inputs {
            places.push(match (meaning(name), CONSTANTS.iter().find(|known| known.0 == name)) {
                (Some(formula), _) => {
                    let inputs =
                        Vec::from_iter(formula.inputs.iter().map(|own| resolved.add_input(own)));
                    resolved.add_formula(&formula, &inputs)
                }
                (None, Some(&(_, value))) => resolved.add(Step::Number(value)),
                (None, None) => return Err(Unresolved::Unknown(name.clone())),
            });
            if resolved.steps.len() + self.steps.len() > MOST_STEPS {
                return Err(Unresolved::TooLong(format!(
                    "with the formulas that it names, it has more than {} steps",
                    grouped(MOST_STEPS)
                )));
            }
        }
        resolved.result = resolved.add_formula(self, &places);
        Ok(resolved)
    }

    /// The same, but a value within rounding of a short decimal is that decimal. Values that are
    /// equal on paper then make one group, and pass one filter.
    pub fn tidied(mut self) -> Self {
        self.result = self.add(Step::Tidy(self.result));
        self
    }

    /// The names of its inputs, each once.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// Gives an input another name.
    pub fn rename(&mut self, from: &str, to: &str) {
        self.inputs.iter_mut().filter(|name| *name == from).for_each(|name| *name = to.to_owned());
    }

    /// Its value, from that of the input at each place. Null if one is, or if it is not finite.
    pub fn value(&self, input: impl Fn(usize) -> f64) -> f64 {
        self.values(1, |place, _| input(place))[0]
    }

    /// Its value in so many rows, from that of the input at each place and row.
    pub fn values(&self, rows: usize, input: impl Fn(usize, usize) -> f64) -> Vec<f64> {
        // Tables come sorted by their grid, so a step's arguments are often those of the row before.
        let mut state = vec![(f64::NAN, true); self.steps.len()];
        let of_row = |row| {
            for (place, &step) in self.steps.iter().enumerate() {
                let (last, at) = (state[place].0, |earlier: usize| state[earlier].0);
                let value = match step {
                    Step::Number(number) => number,
                    Step::Input(place) => input(place, row),
                    Step::Call(_, [a, b]) if !state[a].1 && !state[b].1 => last,
                    Step::Call(function, [a, b]) => function.0.1.value(at(a), at(b)),
                    Step::Finite(a) if at(a).is_finite() => at(a),
                    Step::Finite(_) => f64::NAN,
                    Step::Tidy(a) if !state[a].1 => last,
                    Step::Tidy(a) => tidy(at(a)),
                };
                state[place] = (value, value.to_bits() != last.to_bits());
            }
            state[self.result].0
        };
        (0..rows).map(of_row).collect()
    }

    /// A range that holds its value, wherever the inputs lie in theirs.
    pub fn span(&self, input: impl Fn(usize) -> (f64, f64)) -> (f64, f64) {
        self.fold(|step, spans: &[(f64, f64)]| match step {
            Step::Number(number) => (number, number),
            Step::Input(place) => input(place),
            Step::Call(function, [a, b]) => function.0.1.span(spans[a], spans[b]),
            Step::Finite(a) => spans[a],
            Step::Tidy(a) => (tidy(spans[a].0), tidy(spans[a].1)),
        })
    }

    /// Whether it is always 1 or 0: a comparison, or the "and", "or" or "not" of truths.
    pub fn is_truth(&self, is_input_truth: impl Fn(usize) -> bool) -> bool {
        self.fold(|step, truths: &[bool]| match step {
            Step::Number(_) => false,
            Step::Input(place) => is_input_truth(place),
            Step::Call(Function((_, Body::Comparison(_))), _) => true,
            Step::Call(Function(("*" | "min" | "max", _)), [a, b]) => truths[a] && truths[b],
            Step::Call(..) => self.complemented(step).is_some_and(|a| truths[a]),
            Step::Finite(a) | Step::Tidy(a) => truths[a],
        })
    }

    /// Whether it is its one input, or 1 less that.
    pub fn mirrors_its_input(&self) -> bool {
        self.fold(|step, mirrors: &[bool]| match step {
            Step::Number(_) => false,
            Step::Input(_) => true,
            Step::Call(..) => self.complemented(step).is_some_and(|a| mirrors[a]),
            Step::Finite(a) | Step::Tidy(a) => mirrors[a],
        })
    }

    /// The x of a step 1 − x.
    fn complemented(&self, step: Step) -> Option<usize> {
        let Step::Call(Function(("-", _)), [a, b]) = step else { return None };
        (self.steps[a] == Step::Number(1.0)).then_some(b)
    }

    /// Works out something of each step from that of the earlier ones, and gives the result's.
    fn fold<T: Copy>(&self, mut of: impl FnMut(Step, &[T]) -> T) -> T {
        let mut all = Vec::with_capacity(self.steps.len());
        for &step in &self.steps {
            all.push(of(step, &all));
        }
        all[self.result]
    }

    fn add(&mut self, step: Step) -> usize {
        place_of(&mut self.steps, step)
    }

    fn add_input(&mut self, name: &str) -> usize {
        let place = place_of(&mut self.inputs, name.to_owned());
        self.add(Step::Input(place))
    }

    /// Adds the steps of another formula, whose inputs are the steps at these places.
    fn add_formula(&mut self, other: &Self, inputs: &[usize]) -> usize {
        other.fold(|step, places: &[usize]| match step {
            Step::Number(_) => self.add(step),
            Step::Input(place) => inputs[place],
            Step::Call(function, pair) => self.add(Step::Call(function, pair.map(|at| places[at]))),
            Step::Finite(a) => self.add(Step::Finite(places[a])),
            Step::Tidy(a) => self.add(Step::Tidy(places[a])),
        })
    }

    fn add_tree(&mut self, tree: &Tree) -> Result<usize, String> {
        let (name, arguments) = match tree {
            Tree::Number(number) => return Ok(self.add(Step::Number(*number))),
            Tree::Name(name) => return Ok(self.add_input(name)),
            Tree::Call(name, arguments) => (name, arguments),
        };
        let Some(found) = OPERATORS.iter().chain(FUNCTIONS).find(|known| known.0 == name) else {
            let known = text::list(FUNCTIONS.iter().map(|known| known.0));
            return Err(format!("there is no function {}\n  They are {known}.", quoted(name)));
        };
        if let Some(wanted) = found.1.objection(arguments.len()) {
            return Err(format!("{name} takes {wanted}"));
        }
        let mut result = self.add_tree(&arguments[0])?;
        if arguments.len() == 1 {
            return Ok(self.add(Step::Call(Function(found), [result; 2])));
        }
        for argument in &arguments[1..] {
            let next = self.add_tree(argument)?;
            result = self.add(Step::Call(Function(found), [result, next]));
        }
        Ok(result)
    }
}

/// The item's place in the list, to which it is added if it is new.
fn place_of<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn tidy(value: f64) -> f64 {
    /// What a few operations can add to a number, as a share of it.
    const ROUNDING: f64 = 4.0 * f64::EPSILON;
    if value.fract() == 0.0 {
        return value;
    }
    let short = format!("{value:.9e}").parse().unwrap_or(value);
    if (short - value).abs() <= ROUNDING * value.abs() { short } else { value }
}

#[cfg(test)]
mod tests;
