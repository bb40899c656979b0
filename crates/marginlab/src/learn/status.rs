//! How a fit ended.

use serde::{Deserialize, Serialize};

/// How a fit ended. Of several fits, the greatest speaks for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// A perceptron found no more mistakes.
    Converged,
    /// The optimum was reached, to within the tolerance.
    Optimal,
    /// It did all that it was asked to, such as so many passes.
    Completed,
    /// A perceptron used up its updates.
    Capped,
    /// A solver did not reach its tolerance.
    Inexact,
    /// The hard SVM proved that the classes' hulls meet.
    NotSeparable,
    /// It was stopped from outside, as by a time limit.
    Stopped,
    /// The learner or the generator returned an error, or panicked.
    Failed,
}

impl Status {
    /// All of them.
    pub const ALL: [Self; 8] = [
        Self::Converged,
        Self::Optimal,
        Self::Completed,
        Self::Capped,
        Self::Inexact,
        Self::NotSeparable,
        Self::Stopped,
        Self::Failed,
    ];

    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::Optimal => "optimal",
            Self::Completed => "completed",
            Self::Capped => "capped",
            Self::Inexact => "inexact",
            Self::NotSeparable => "not-separable",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        }
    }
}

impl From<marginlab_core::Status> for Status {
    fn from(status: marginlab_core::Status) -> Self {
        use marginlab_core::Status as Core;
        match status {
            Core::Converged => Self::Converged,
            Core::Optimal => Self::Optimal,
            Core::Completed => Self::Completed,
            Core::Capped => Self::Capped,
            Core::Inexact => Self::Inexact,
            Core::NotSeparable => Self::NotSeparable,
            Core::Stopped => Self::Stopped,
        }
    }
}
