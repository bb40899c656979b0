//! A trained classifier as a JSON file.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use marginlab_core::{Hyperplane, Matrix};
use serde::{Deserialize, Serialize};

use crate::learn::{Kind, Status};
use marginlab_io::input::{Features, Missing, Schema, display_name, source};
use marginlab_io::output::check_format;

/// Everything that `predict` needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The version of this layout.
    pub format: u64,
    /// What made it.
    pub algorithm: Kind,
    /// How that ended.
    pub status: Status,
    /// The columns, their encodings and the labels' spellings.
    pub schema: Schema,
    /// What the training did about missing values.
    pub missing: Option<Missing>,
    /// Each feature's mean in training. Empty for LIBSVM data, where nothing can be missing.
    pub means: Vec<f64>,
    /// w, in the file's own units.
    pub weights: Vec<f64>,
    /// b
    pub bias: f64,
}

impl Model {
    /// Reads and checks a model file.
    pub fn load(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let read = || {
            let invalid = "it is not a model that `marginlab fit --model` wrote, or is damaged";
            let text = source::read_text(path)?;
            check_format(serde_json::from_str::<Versioned>(&text).context(invalid)?.format)?;
            let model: Self = serde_json::from_str(&text).context(invalid)?;
            ensure!(
                model.is_consistent(),
                "its weights do not match its columns, so it is damaged"
            );
            Ok(model)
        };
        read().with_context(|| display_name(path))
    }

    fn is_consistent(&self) -> bool {
        let count = self.schema.features.count();
        let layout_holds = match &self.schema.features {
            Features::Columns { columns, label, width, .. } => {
                let apart = columns.iter().all(|source| {
                    source.place.position < *width && source.place.position != label.position
                });
                apart && label.position < *width && self.means.len() == count && count > 0
            }
            Features::Indices { first, .. } => *first <= 1,
        };
        layout_holds && self.weights.len() == count && Matrix::check_size(count, 0).is_ok()
    }

    /// Writes it so that every number reads back to the same bits.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        Ok(writeln!(out)?)
    }

    /// The classifier.
    pub fn plane(&self) -> Hyperplane {
        Hyperplane::new(self.weights.clone(), self.bias)
    }
}
