//! What the page may ask.

use std::error::Error;

use marginlab_core::synthetic::{Generator, Recipe};
use marginlab_core::{Rule, svm};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::planar::{self, Point, Row, dataset};
use crate::verdict::Verdict;
use crate::{descent, hull, margins, perceptron};

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "kebab-case")]
enum Question {
    Sample {
        count: usize,
        margin: f64,
        noise: f64,
        shift: f64,
        seed: u64,
    },
    Perceptron {
        rows: Vec<Row>,
        updates: u64,
    },
    Widest {
        rows: Vec<Row>,
    },
    Soft {
        rows: Vec<Row>,
        c: f64,
    },
    Compare {
        rows: Vec<Row>,
        through: [Point; 2],
        scale: f64,
    },
    Descent {
        rows: Vec<Row>,
        #[serde(with = "descent::RuleName")]
        rule: Rule,
        steps: u64,
    },
}

pub fn answer(question: &[u8]) -> Result<Value, Box<dyn Error>> {
    Ok(match serde_json::from_slice(question)? {
        Question::Sample { count, margin, noise, shift, seed } => {
            let ball = Generator::Ball { rows: count, dimension: 2, margin };
            json!(planar::rows(&Recipe { noise, shift, ..Recipe::new(ball) }.sample(seed)?.train))
        }
        Question::Perceptron { rows, updates } => {
            let run = perceptron::run(&dataset(&rows)?, updates);
            json!({ "run": run, "hulls": hull::of_classes(&rows) })
        }
        Question::Widest { rows } => {
            let data = dataset(&rows)?;
            json!(Verdict::new(&data, &svm::hard_margin(&data)))
        }
        Question::Soft { rows, c } => json!(margins::soft(&dataset(&rows)?, c)?),
        Question::Compare { rows, through, scale } => {
            json!(margins::compare(&dataset(&rows)?, through, scale))
        }
        Question::Descent { rows, rule, steps } => {
            json!(descent::run(&dataset(&rows)?, rule, steps))
        }
    })
}
