//! The pairs of a LIBSVM file into the rows of a matrix.

use anyhow::Result;
use marginlab_core::{MAX_VALUES, Matrix};

use super::examples;
use crate::input::Examples;
use crate::input::formats::libsvm::Entries;
use crate::input::table::Wanted;

/// The wanted rows, over `features` features from index `first` on. Other indices, and those that
/// are `ignored`, are left out.
pub fn encode(
    entries: Entries,
    first: u32,
    features: usize,
    ignored: &[u32],
    wanted: &Wanted,
    notices: &mut Vec<String>,
) -> Result<Examples<'static>> {
    let Entries { starts: old_starts, mut indices, mut values } = entries;
    let (mut starts, mut length, mut unseen) = (vec![0], 0, None);
    for (range, _) in old_starts.windows(2).zip(wanted).filter(|(_, class)| class.is_some()) {
        for entry in range[0]..range[1] {
            let feature = indices[entry].wrapping_sub(first);
            if feature as usize >= features {
                unseen.get_or_insert(indices[entry]);
            } else if ignored.is_empty() || !ignored.contains(&indices[entry]) {
                (indices[length], values[length]) = (feature, values[entry]);
                length += 1;
            }
        }
        starts.push(length);
    }
    if let Some(index) = unseen {
        notices.push(format!(
            "indices that the training file lacked, such as {index}, have weight zero"
        ));
    }
    indices.truncate(length);
    values.truncate(length);
    let rows = starts.len() - 1;
    let cells = rows.saturating_mul(features);
    if cells == length {
        return Ok(examples(Matrix::dense(rows, features, values)?, wanted));
    }
    let sparse = Matrix::sparse(features, starts, indices, values)?;
    // Past half full, dense rows are about as small and much faster.
    let is_dense = cells <= (2 * length).min(MAX_VALUES);
    Ok(examples(if is_dense { sparse.to_dense()? } else { sparse }, wanted))
}
