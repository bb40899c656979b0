//! A cache of the short texts that columns have held. Speed only.

use std::ops::Range;

/// The longest text that is kept. The rest of a key holds its column.
const SHORT: usize = 28;
/// Powers of two. Between them, there are at least four slots for each text.
const FEWEST_SLOTS: usize = 1 << 12;
const MOST_SLOTS: usize = 1 << 18;

/// A text and its column. Its size is fixed, so that it is hashed and compared with no loop.
pub(super) type Key = [u64; 4];

#[inline(always)]
pub(super) fn key(bytes: &[u8], field: Range<usize>, column: usize) -> Option<Key> {
    // UTF-8 has no byte of all ones, so those fill the rest, and no key is all zeros.
    const FILLERS: [[u8; 32]; 2] = [[0; 32], [255; 32]];
    let length = field.end - field.start;
    if length > SHORT {
        return None;
    }
    let words = |bytes: &[u8]| Some(pulp::cast::<[u8; 32], Key>(*bytes.first_chunk()?));
    let [a, b, c, d] = words(&bytes[field.start..])?;
    let fill = words(&FILLERS.as_flattened()[32 - length..])?;
    let column = u64::from_le((column as u64) << (8 * (SHORT % 8)));
    Some([a | fill[0], b | fill[1], c | fill[2], (d | fill[3]) ^ column])
}

/// Packed cells by their keys. Each key has two slots, and the oldest of three gives way.
#[derive(Clone, Default)]
pub(super) struct Known {
    slots: Vec<(Key, f64)>,
    inserted: usize,
}

impl Known {
    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<f64> {
        let holds = |slot: usize| {
            let (own, cell) = self.slots.get(slot)?;
            own.iter().zip(key).all(|(&a, b)| a == b).then_some(*cell)
        };
        holds(self.slot(key)).or_else(|| holds(self.slot(key) ^ 1))
    }

    pub fn insert(&mut self, key: Key, cell: f64) {
        self.inserted += 1;
        if self.slots.len() < MOST_SLOTS.min(4 * self.inserted) {
            let more = vec![([0; 4], 0.0); (4 * self.slots.len()).clamp(FEWEST_SLOTS, MOST_SLOTS)];
            let old = std::mem::replace(&mut self.slots, more);
            old.into_iter().filter(|old| old.0 != [0; 4]).for_each(|old| self.put(old));
        }
        self.put((key, cell));
    }

    fn put(&mut self, entry: (Key, f64)) {
        let slot = self.slot(entry.0);
        let older = std::mem::replace(&mut self.slots[slot], entry);
        if older.0 != entry.0 && older.0 != [0; 4] {
            self.slots[slot ^ 1] = older;
        }
    }

    #[inline(always)]
    fn slot(&self, [a, b, c, d]: Key) -> usize {
        // Any odd numbers with mixed bits will do.
        const FACTORS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93];
        let (first, second) = (a ^ c.rotate_left(29), b ^ d.rotate_left(29));
        let hash = first.wrapping_mul(FACTORS[0]).wrapping_add(second.wrapping_mul(FACTORS[1]));
        hash.wrapping_shr(64 - self.slots.len().trailing_zeros()) as usize
    }
}
