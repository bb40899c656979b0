//! From the pairs of a LIBSVM file to examples: what its indices mean.

use anyhow::{Context, Result, bail, ensure};
use marginlab_core::{MAX_VALUES, Matrix};

use super::encode::{self, Wanted};
use super::grid::Grid;
use super::labels::Labels;
use super::libsvm::{Entries, Pairs};
use super::schema::{Features, Schema};
use super::{Matched, Options, Training};

pub(super) fn training(pairs: Pairs, options: &Options) -> Result<Training> {
    let is_label = |name: &String| matches!(&name[..], "first" | "1" | "label");
    ensure!(
        options.label.iter().chain(&options.text).all(is_label)
            && options.weight.is_none()
            && options.group.is_none(),
        "a LIBSVM file has its label first and only features after it\n  Leave out --label, --text, \
         --weight and --group."
    );
    let ignored = options.ignore.iter().flat_map(|list| list.split(',')).map(|index| {
        let problem = || format!("--ignore {index:?}: a LIBSVM file has only numbered features");
        index.parse().with_context(problem)
    });
    let ignored = ignored.collect::<Result<Vec<u32>>>()?;

    let (grid, entries) = (Grid::new(pairs.labels, vec!["label".to_owned()]), pairs.entries);
    let (labels, mut notices) = (Labels::new(&grid, 0, !options.text.is_empty()), Vec::new());
    let classes = labels.classes(&grid, options)?;
    let wanted = labels.assign(&grid, &classes, options, true, &mut notices)?;
    let (least, greatest) = entries.range().unwrap_or((1, 0));
    let first = options.dialect.index_base.unwrap_or(least.min(1));
    ensure!(first <= least, "it has the index 0, against --index-base 1");
    let count = (greatest + 1 - first) as usize;
    let matrix = entries.into_matrix(first, count, &ignored, &wanted, &mut notices)?;
    let schema = Schema { features: Features::Indices { first, count }, classes };
    let examples = encode::examples(matrix, &wanted, Vec::new());
    Training::new(examples, schema, notices, grid, &labels, &wanted)
}

pub(super) fn matched(
    pairs: Pairs,
    schema: &Schema,
    options: &Options,
    labelled: bool,
) -> Result<Matched> {
    let (grid, entries) = (Grid::new(pairs.labels, vec!["label".to_owned()]), pairs.entries);
    let (count, mut notices) = (schema.features.count(), Vec::new());
    let trained = match &schema.features {
        Features::Indices { first, .. } => Some(*first),
        Features::Columns { columns, .. } => {
            ensure!(
                columns.iter().all(|source| source.categories.is_none()),
                "a LIBSVM file cannot stand in for a training file with text columns"
            );
            None
        }
    };
    let first = match options.dialect.index_base {
        Some(first) => first,
        None => first_index(entries.range(), trained, count)?,
    };
    let wanted = if labelled {
        Labels::new(&grid, 0, false).assign(&grid, &schema.classes, options, false, &mut notices)?
    } else {
        vec![Some(0); grid.rows()]
    };
    let matrix = entries.into_matrix(first, count, &[], &wanted, &mut notices)?;
    let examples = encode::examples(matrix, &wanted, Vec::new());
    Ok(Matched {
        examples,
        kept: wanted.iter().map(Option::is_some).collect(),
        groups: None,
        notices,
    })
}

/// The index of the first of `count` features, in a file whose indices span `range`. A LIBSVM
/// training file has `trained` it; a table has not.
fn first_index(range: Option<(u32, u32)>, trained: Option<u32>, count: usize) -> Result<u32> {
    let Some((least, greatest)) = range else { return Ok(1) };
    let reaches_count = greatest as usize >= count;
    match trained {
        Some(1) if least == 0 && !reaches_count => bail!(
            "it has the index 0, and the training file's indices began at 1\n  If an index means \
             the same in both, say --index-base 1. If this file's are one less, add 1 to each."
        ),
        Some(first) => Ok(first),
        None if least == 0 && !reaches_count => Ok(0),
        None if least > 0 && greatest as usize == count => Ok(1),
        None => bail!(
            "its indices, from {least} to {greatest}, do not show whether the first of the \
             training file's {count} features is 0 or 1\n  Say which with --index-base 0 or \
             --index-base 1."
        ),
    }
}

impl Entries {
    /// The least and the greatest index.
    fn range(&self) -> Option<(u32, u32)> {
        let rows = self.starts.windows(2).filter(|row| row[0] < row[1]);
        let ranges = rows.map(|row| (self.indices[row[0]], self.indices[row[1] - 1]));
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// The wanted rows, over `features` features from index `first` on. Other indices, and those
    /// that are `ignored`, are left out.
    fn into_matrix(
        self,
        first: u32,
        features: usize,
        ignored: &[u32],
        wanted: &Wanted,
        notices: &mut Vec<String>,
    ) -> Result<Matrix<'static>> {
        let Self { starts: old_starts, mut indices, mut values } = self;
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
            return Ok(Matrix::dense(rows, features, values)?);
        }
        let sparse = Matrix::sparse(features, starts, indices, values)?;
        // Past half full, dense rows are about as small and much faster.
        Ok(if cells <= (2 * length).min(MAX_VALUES) { sparse.to_dense()? } else { sparse })
    }
}
