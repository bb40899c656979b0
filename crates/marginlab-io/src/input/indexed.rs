//! A LIBSVM file's way through the three stages, and what its indices mean.

use anyhow::{Context, Result, bail, ensure};

use super::encode::pairs::encode;
use super::formats::libsvm::Pairs;
use super::infer::labels::Labels;
use super::{Features, Matched, Options, Schema, Training};

pub fn training(pairs: Pairs, options: &Options) -> Result<Training> {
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

    let (mut table, entries) = pairs.split();
    let labels = Labels::new(&mut table, 0, None)?;
    let classes = labels.classes(&mut table, !options.text.is_empty(), options)?;
    let wanted = labels.assign(&mut table, &classes, options, true)?;
    let (least, greatest) = entries.range().unwrap_or((1, 0));
    let first = options.dialect.index_base.unwrap_or(least.min(1));
    ensure!(first <= least, "it has the index 0, against --index-base 1");
    let count = (greatest + 1 - first) as usize;
    let examples = encode(entries, first, count, &ignored, &wanted, &mut table.notices)?;
    let schema = Schema { features: Features::Indices { first, count }, classes };
    Training::new(examples, schema, &mut table, &labels, &wanted)
}

pub fn matched(
    pairs: Pairs,
    schema: &Schema,
    options: &Options,
    labelled: bool,
) -> Result<Matched> {
    let ((mut table, entries), count) = (pairs.split(), schema.features.count());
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
        Labels::new(&mut table, 0, None)?.assign(&mut table, &schema.classes, options, false)?
    } else {
        vec![Some(0); table.rows()]
    };
    let examples = encode(entries, first, count, &[], &wanted, &mut table.notices)?;
    Ok(Matched::new(examples, &mut table, &wanted))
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
