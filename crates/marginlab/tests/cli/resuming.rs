use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use marginlab_core::random::Stream;
use rand::RngExt;

use crate::common::{Lab, PROGRAM, assert_contains, finish, rows};
use crate::experiments::SMALL;

/// The numbers of jobs and of cached ones.
fn counts(lab: &Lab, flags: &str) -> [usize; 2] {
    let line = lab.run(&format!("sweep e.toml --dry-run {flags}")).out.replace(',', "");
    let numbers = Vec::from_iter(line.split(' ').filter_map(|word| word.parse().ok()));
    [numbers[0], numbers[1]]
}

fn unbroken(text: &str) -> Vec<String> {
    let lab = Lab::with("e.toml", text);
    lab.run("sweep e.toml");
    rows(&lab.runs("results/e"))
}

fn longer() -> String {
    SMALL.replace("trials = 3", "trials = 400").replace("max_updates = 200", "max_updates = 20000")
}

#[test]
fn only_what_changed_is_computed_again() {
    let lab = Lab::with("e.toml", SMALL);
    lab.run("sweep e.toml");
    assert_eq!([counts(&lab, ""), counts(&lab, "--fresh")], [[24, 24], [24, 0]]);
    let changed = SMALL.replace("[0.1, 0.2]", "[0.3, 0.2, 0.1]").replace("c = 1", "c = 2");
    lab.write("e.toml", &changed);
    assert_eq!(counts(&lab, ""), [36, 12]);
    lab.run("sweep e.toml");
    assert_eq!(rows(&lab.runs("results/e")), unbroken(&changed));

    // Another build is another file, if only by a byte. A shell makes the copy, so that no thread
    // of this process holds it open for writing.
    let mut rebuilt = Command::new("sh");
    rebuilt
        .args([
            "-c",
            "cp \"$0\" rebuilt && echo >> rebuilt && ./rebuilt sweep e.toml --dry-run",
            PROGRAM,
        ])
        .current_dir(lab.path(""));
    assert_contains(&finish(rebuilt, 0).out, &[" 0 cached"]);
}

#[test]
fn a_changed_data_file_is_never_served_from_the_cache() {
    let lab = Lab::with("e.toml", "[data]\nfile = 'rows.csv'\n[[algorithm]]\nkind = 'pla'");
    lab.write("rows.csv", "1,0\n2,1\n");
    lab.run("sweep e.toml");
    assert_eq!(counts(&lab, ""), [1, 1]);
    lab.write("rows.csv", "1,0\n3,1\n");
    assert_eq!(counts(&lab, ""), [1, 0]);
}

#[test]
fn a_damaged_entry_is_computed_again() {
    let lab = Lab::with("e.toml", SMALL);
    lab.run("sweep e.toml");
    let [(log, bytes)] = &mut lab.snapshot("results/.cache/e")[..] else {
        panic!("one sweep makes one log")
    };
    bytes[100] ^= 1;
    lab.write(log, &bytes[..bytes.len() - 1]);
    assert_eq!(counts(&lab, ""), [24, 22]);
    lab.run("sweep e.toml");
    assert_eq!(rows(&lab.runs("results/e")), unbroken(SMALL));
}

#[test]
fn a_sweep_that_is_killed_at_random_moments_goes_on_where_it_stopped() {
    let start = Instant::now();
    let expected = unbroken(&longer());
    let (whole, lab, mut rng) =
        (start.elapsed(), Lab::with("e.toml", longer()), Stream::Solver.of(1));
    let mut cached = vec![0];
    for signal in ["-KILL", "-INT"].repeat(8) {
        let mut child = lab.command("sweep e.toml").stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole.mul_f64(rng.random_range(0.05..0.3)));
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        child.wait().unwrap();
        cached.push(counts(&lab, "")[1]);
        if lab.path("results/e/runs.parquet").exists() {
            assert_eq!(rows(&lab.runs("results/e")), expected);
        }
    }
    assert!(
        cached.is_sorted() && cached.iter().any(|count| (1..expected.len()).contains(count)),
        "{cached:?}"
    );
    lab.run("sweep e.toml");
    assert_eq!(rows(&lab.runs("results/e")), expected);
    assert!(lab.snapshot("results").iter().all(|(name, _)| !name.contains("partial")));
}

#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let lab = Lab::with("e.toml", longer());
    let error = finish(lab.limited("trap '' XFSZ; ulimit -f 40", "sweep e.toml"), 1).err;
    assert_contains(&error, &["cannot write", "sweep again"]);
    assert!((50..3200).contains(&counts(&lab, "")[1]));
    lab.run("sweep e.toml");
    assert_eq!(rows(&lab.runs("results/e")), unbroken(&longer()));
}

#[test]
fn shards_are_equal_and_a_plain_sweep_merges_them() {
    let lab = Lab::with("e.toml", SMALL);
    for shard in ["0/3", "2/3"] {
        assert_contains(
            &lab.run(&format!("sweep e.toml --shard {shard}")).out,
            &["8 jobs, 0 cached"],
        );
    }
    assert!(!lab.path("results/e").exists());
    assert_contains(&lab.run("sweep e.toml").out, &["16 cached, 8 computed"]);
    assert_eq!(rows(&lab.runs("results/e")), unbroken(SMALL));
}

#[test]
fn rival_sweeps_leave_one_whole_result() {
    let lab = Lab::with("e.toml", longer());
    let rivals =
        [(); 3].map(|()| lab.command("sweep e.toml").stdout(Stdio::null()).spawn().unwrap());
    assert!(rivals.into_iter().all(|mut rival| rival.wait().unwrap().success()));
    let before = lab.snapshot("results");
    lab.run("report");
    assert!(
        lab.snapshot("results") == before && rows(&lab.runs("results/e")) == unbroken(&longer())
    );
}

#[test]
fn only_its_own_files_are_replaced_or_removed() {
    let lab = Lab::with("e.toml", SMALL);
    let own =
        ["results/README.md", "results/index.html", "results/e/README.md", "results/e/photo.png"];
    own.iter().for_each(|name| lab.write(name, "mine"));
    lab.run("sweep e.toml");
    fs::copy(lab.path("results/e/figure-1.png"), lab.path("results/e/kept.png")).unwrap();
    lab.write("e.toml", format!("{SMALL}[[figure]]\nname = 'new'\nx = 'noise'\ny = 'test_error'"));
    lab.run("sweep e.toml");
    assert!(own.iter().all(|name| lab.text(name) == "mine"));
    assert_eq!(
        ["figure-1", "kept", "new"].map(|name| lab.path(&format!("results/e/{name}.png")).exists()),
        [false, true, true]
    );
    assert_contains(&lab.text("results/README.marginlab.md"), &["e/README.marginlab.md"]);

    lab.write("elsewhere/e.toml", SMALL);
    lab.refuses("sweep elsewhere/e.toml", &["another file", "--out"]);
    lab.write("other/e/runs.parquet", "mine");
    lab.refuses("sweep e.toml --out other", &["runs.parquet was not written by marginlab"]);
}

#[test]
fn a_playground_is_linked_and_left_alone() {
    let lab = Lab::with("e.toml", SMALL);
    let front_pages = || ["results/README.md", "results/index.html"].map(|name| lab.text(name));
    lab.run("sweep e.toml");
    assert!(front_pages().iter().all(|page| !page.contains("playground")));

    lab.write("results/playground.html", "the page");
    lab.run("sweep e.toml");
    let [markdown, html] = front_pages();
    assert_contains(&markdown, &["](playground.html)"]);
    assert_contains(&html, &["href=\"playground.html\""]);
    assert_eq!(lab.text("results/playground.html"), "the page");
}
