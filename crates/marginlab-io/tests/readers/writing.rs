//! Writing files, and wording.

use std::fs;

use marginlab_io::output::{self, Pending};
use marginlab_io::{Column, Numeric, parquet, text};

/// One test, since the last step closes the list of unfinished files for the whole process.
#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table");
    let state =
        || (fs::read_to_string(&path).unwrap(), fs::read_dir(folder.path()).unwrap().count());
    output::write(&path, b"old").unwrap();
    let failed = Pending::create(&path).unwrap().finish(|out| {
        out.write_all(b"half")?;
        anyhow::bail!("the disk is full")
    });
    assert!(failed.is_err());
    assert_eq!(state(), ("old".to_owned(), 1));

    #[cfg(unix)]
    {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let links = tempfile::tempdir().unwrap();
        let [link, dangling, circle] =
            ["link", "dangling", "circle"].map(|name| links.path().join(name));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&path, &link).unwrap();
        symlink("target", &dangling).unwrap();
        symlink("circle", &circle).unwrap();
        output::write(&link, b"new").unwrap();
        output::write(&dangling, b"first").unwrap();
        assert!(link.is_symlink() && dangling.is_symlink() && output::write(&circle, b"").is_err());
        assert_eq!(fs::read(links.path().join("target")).unwrap(), b"first");
        assert_eq!(state(), ("new".to_owned(), 1));
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }

    let (before, pending) = (state(), Pending::create(&path).unwrap());
    assert_eq!(state().1, 2);
    output::remove_partial_files();
    assert!(Pending::create(&path).is_err() && pending.finish(|_| Ok(())).is_err());
    assert_eq!(state(), before);
}

#[test]
fn parquet_reads_back_and_names_no_arrow_types() {
    // More than one row group.
    let count = 800_000;
    let numbers = |kind, value: fn(usize) -> f64| {
        let value = |row| if row % 7 == 3 { f64::NAN } else { value(row) };
        Column::Numbers(kind, (0..count).map(value).collect())
    };
    let words = [Some("pla"), None, Some("a name of more than twelve bytes"), Some("")];
    let columns = [
        numbers(Numeric::Float, |row| row as f64 / 3.0),
        numbers(Numeric::Integer, |row| 5.0 - row as f64),
        numbers(Numeric::Boolean, |row| (row % 2) as f64),
        Column::Numbers(Numeric::Float, vec![0.5; count]),
        Column::texts((0..count).map(|row| if row < 600_000 { words[row % 4] } else { None })),
        Column::texts((0..count).map(|_| None::<&str>)),
    ];
    let named = Vec::from_iter(["a", "b", "c", "d", "e", "f"].into_iter().zip(&columns));
    for rows in [0, 5, count] {
        let (notes, mut bytes) = (vec![("key".to_owned(), "value".to_owned())], Vec::new());
        parquet::write(rows, &named, notes.clone(), &mut bytes).unwrap();
        let file = parquet::File::open(&bytes).unwrap();
        assert_eq!((file.rows, file.columns, &file.notes), (rows, 6, &notes));
        for ((_, found), column) in file.read().unwrap().iter().zip(&columns) {
            match (found, column) {
                (Column::Numbers(found, _), Column::Numbers(kind, _)) => assert_eq!(found, kind),
                _ => {
                    assert!(matches!((found, column), (Column::Texts { .. }, Column::Texts { .. })))
                }
            }
            let cell =
                |column: &Column, row| (column.identity(row), column.text(row).map(str::len));
            assert!((0..rows).all(|row| cell(found, row) == cell(column, row)));
        }
    }
}

#[test]
fn only_what_is_close_is_suggested() {
    let names = ["pla", "pocket", "noise_kind", "noise", "title", "max_updates", "dimension", "x"];
    let cases = [
        ("perceptron", None),
        ("trials", None),
        ("y", None),
        ("noise_rate", Some("noise")),
        ("noise-knid", Some("noise_kind")),
        ("Pockte", Some("pocket")),
        ("updates", Some("max_updates")),
        ("dim", Some("dimension")),
    ];
    for (wrong, meant) in cases {
        assert_eq!(text::nearest(wrong, names), meant, "{wrong}");
    }
}

#[test]
fn numbers_read_as_they_would_in_print() {
    let cases = [
        (0.012345, "0.0123"),
        (-12_345.6, "−12,300"),
        (999.9, "1,000"),
        (1.5e-7, "1.5×10⁻⁷"),
        (1e12, "10¹²"),
    ];
    for (value, expected) in cases {
        assert_eq!(text::rounded(value, 3), expected);
    }
}
