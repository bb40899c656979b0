//! The grammar of a formula.

use marginlab_io::text::{self, grouped, quoted};
use winnow::ascii::{float, multispace0};
use winnow::combinator::Infix::{Left, Neither, Right};
use winnow::combinator::{
    Infix, Prefix, alt, cut_err, delimited, expression, opt, peek, preceded, separated, terminated,
};
use winnow::error::{ContextError, ErrMode};
use winnow::token::{one_of, take_while};
use winnow::{ModalResult, Parser};

/// The most characters in a formula.
const LONGEST: usize = 1000;
/// The most brackets that may be open at once.
const DEEPEST: usize = 32;
/// So many characters are quoted from where a formula goes wrong.
const SHOWN: usize = 30;

// How tightly the operators bind.
const COMPARISON: i64 = 1;
const SUM: i64 = 3;
const PRODUCT: i64 = 5;
const SIGN: i64 = 7;
const POWER: i64 = 9;

type Error = ErrMode<ContextError>;

/// A formula as it is written.
pub(super) enum Tree {
    Number(f64),
    Name(String),
    /// Of a function or an operator.
    Call(String, Vec<Tree>),
}

pub(super) fn parse(text: &str) -> Result<Tree, String> {
    if text.chars().nth(LONGEST).is_some() {
        return Err(format!("the formula is longer than {} characters", grouped(LONGEST)));
    }
    let mut depths = text.chars().scan(0usize, |depth, c| {
        *depth = (*depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        Some(*depth)
    });
    if depths.any(|depth| depth > DEEPEST) {
        return Err(format!("the formula has brackets more than {DEEPEST} deep"));
    }
    formula.parse(text).map_err(|error| {
        let rest = text[error.offset()..].trim();
        let remedy = match rest.chars().next() {
            None if text.trim().is_empty() => return "the formula is empty".to_owned(),
            None => return "the formula ends too soon".to_owned(),
            Some('=' | '<' | '>' | '&' | '|') => {
                "\n  Compare two values with ==, !=, <, <=, > or >=. For both of two comparisons, \
                 multiply them."
            }
            Some(_) => "",
        };
        let shown = quoted(&text::shortened(&text::one_line(rest), SHOWN));
        format!("the formula cannot be read from {shown} on{remedy}")
    })
}

/// Whether a formula can refer to something by this name.
pub fn is_name(text: &str) -> bool {
    name.parse(text).is_ok()
}

fn formula(input: &mut &str) -> ModalResult<Tree> {
    let operand = delimited(multispace0, operand, multispace0);
    expression(operand).prefix(signs).infix(operator).parse_next(input)
}

fn operand(input: &mut &str) -> ModalResult<Tree> {
    // `float` would also take a sign, and the start of a name such as `inflation`.
    let number = preceded(peek(one_of(('0'..='9', '.'))), float).map(Tree::Number);
    let arguments = cut_err(terminated(separated(1.., formula, ','), ')'));
    let named = (name, opt(preceded((multispace0, '('), arguments))).map(|found| match found {
        (name, Some(arguments)) => Tree::Call(name.to_owned(), arguments),
        (name, None) => Tree::Name(name.to_owned()),
    });
    alt((number, named, preceded('(', cut_err(terminated(formula, ')'))))).parse_next(input)
}

fn name<'a>(input: &mut &'a str) -> ModalResult<&'a str> {
    let first = one_of(|c: char| c.is_alphabetic() || c == '_');
    (first, take_while(0.., |c: char| c.is_alphanumeric() || c == '_')).take().parse_next(input)
}

/// A run of signs counts as one.
fn signs<'a>(input: &mut &'a str) -> ModalResult<Prefix<&'a str, Tree, Error>> {
    let signs = preceded(multispace0, take_while(1.., ['-', '−', '+', ' '])).parse_next(input)?;
    Ok(if signs.matches(['-', '−']).count() % 2 == 1 {
        Prefix(SIGN, |_, a| call("-", [Tree::Number(0.0), a]))
    } else {
        Prefix(SIGN, |_, a| Ok(a))
    })
}

fn operator<'a>(input: &mut &'a str) -> ModalResult<Infix<&'a str, Tree, Error>> {
    let single = one_of(['+', '-', '−', '*', '/', '^', '<', '>']).take();
    Ok(match alt(("**", "<=", ">=", "==", "!=", single)).parse_next(input)? {
        "+" => Left(SUM, |_, a, b| call("+", [a, b])),
        "-" | "−" => Left(SUM, |_, a, b| call("-", [a, b])),
        "*" => Left(PRODUCT, |_, a, b| call("*", [a, b])),
        "/" => Left(PRODUCT, |_, a, b| call("/", [a, b])),
        "<" => Neither(COMPARISON, |_, a, b| call("<", [a, b])),
        ">" => Neither(COMPARISON, |_, a, b| call("<", [b, a])),
        "<=" => Neither(COMPARISON, |_, a, b| call("<=", [a, b])),
        ">=" => Neither(COMPARISON, |_, a, b| call("<=", [b, a])),
        // Unlike equality itself, these steps each only rise or fall on either side of zero.
        "==" => Neither(COMPARISON, |_, a, b| call("<=", [distance(a, b)?, Tree::Number(0.0)])),
        "!=" => Neither(COMPARISON, |_, a, b| call("<", [Tree::Number(0.0), distance(a, b)?])),
        _ => Right(POWER, |_, a, b| call("^", [a, b])),
    })
}

fn distance(a: Tree, b: Tree) -> ModalResult<Tree> {
    call("abs", [call("-", [a, b])?])
}

fn call<const N: usize>(name: &str, arguments: [Tree; N]) -> ModalResult<Tree> {
    Ok(Tree::Call(name.to_owned(), arguments.into()))
}
