/// The class of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i8)]
pub enum Label {
    /// y = −1
    Negative = -1,
    /// y = +1
    Positive = 1,
}

impl Label {
    /// The label that a score predicts: positive above zero, otherwise negative.
    #[inline(always)]
    pub fn of(score: f64) -> Self {
        Self::from(score > 0.0)
    }

    /// y, as −1 or +1.
    #[inline(always)]
    pub fn sign(self) -> f64 {
        f64::from(self as i8)
    }

    /// Its place in a pair that holds the negative class first.
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        usize::from(self == Self::Positive)
    }

    /// The other class.
    pub fn flipped(self) -> Self {
        Self::from(self == Self::Negative)
    }
}

impl From<bool> for Label {
    #[inline(always)]
    fn from(positive: bool) -> Self {
        if positive { Self::Positive } else { Self::Negative }
    }
}
