//! How many visits it has lately taken to find a mistake.

/// A running mean of the visits that it takes to find a mistake, times [`Self::MEMORY`]. All of it
/// is for speed only.
#[derive(Clone, Copy, Default)]
pub(in crate::perceptron) struct SearchLength(usize);

impl SearchLength {
    /// Below this, scoring rows beats the screen.
    const SHORT: usize = 5;
    /// About so many searches count, and none as longer than [`Self::LONGEST`].
    const MEMORY: usize = 32;
    const LONGEST: usize = 256;

    #[inline(always)]
    pub fn record(&mut self, visits: usize) {
        self.0 = self.0 - self.0 / Self::MEMORY + visits.min(Self::LONGEST);
    }

    pub fn mean(self) -> usize {
        self.0 / Self::MEMORY
    }

    #[inline(always)]
    pub fn is_short(self) -> bool {
        !self.exceeds(Self::SHORT)
    }

    #[inline(always)]
    pub fn exceeds(self, visits: usize) -> bool {
        self.0 > visits * Self::MEMORY
    }
}
