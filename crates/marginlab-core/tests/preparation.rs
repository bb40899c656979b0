//! What is done to rows before a fit: splits, subsamples and monomials.

use marginlab_core::{Error, Matrix, Monomials, folds};

/// Classes of 60, 25, 3, 2 and 1 rows, mixed.
fn classes() -> Vec<u32> {
    let sorted = [vec![0; 60], vec![1; 25], vec![2; 3], vec![3; 2], vec![4]].concat();
    (0..91).map(|row| sorted[row * 10 % 91]).collect()
}

fn counts(rows: &[usize]) -> [usize; 5] {
    let classes = classes();
    [0, 1, 2, 3, 4].map(|class| rows.iter().filter(|&&row| classes[row] == class).count())
}

#[test]
fn no_training_side_lacks_a_class_of_two_rows() {
    for seed in 0..20 {
        for count in [2, 5, 10] {
            let splits = Vec::from_iter(folds::stratified(&classes(), count, seed));
            let mut held = Vec::from_iter(splits.iter().flat_map(|split| split.test.clone()));
            held.sort_unstable();
            assert_eq!(held, Vec::from_iter(0..91));
            for split in splits {
                assert!(!counts(&split.train)[..4].contains(&0));
                assert_eq!(counts(&split.test)[0], 60 / count);
            }
        }
        for share in [0.1, 0.5, 0.9, 0.99] {
            assert!(!counts(&folds::holdout(&classes(), share, seed).train)[..4].contains(&0));
        }
    }
}

#[test]
fn subsamples_are_nested_and_stratified() {
    let mut smaller = Vec::new();
    for rows in 0..=95 {
        let picked = folds::subsample(&classes(), rows, 5);
        assert!(picked.len() == rows.min(91) && picked.is_sorted_by(|a, b| a < b));
        assert!(smaller.iter().all(|row| picked.contains(row)));
        let counts = counts(&picked);
        assert_eq!(counts.iter().filter(|&&count| count > 0).count(), rows.min(5));
        let share = (counts[0] + counts[1]) as f64 * 25.0 / 85.0;
        assert!((counts[1] as f64 - share).abs() < 1.0);
        smaller = picked;
    }
    assert_ne!(folds::subsample(&classes(), 30, 5), folds::subsample(&classes(), 30, 6));
}

#[test]
fn monomials_are_every_product_once_in_order() {
    let primes = [2.0, 3.0, 5.0, 7.0, 11.0];
    for (features, degree, count) in [(1, 4, 4), (2, 3, 9), (3, 1, 3), (5, 4, 125), (0, 3, 0)] {
        let monomials = Monomials::new(features, degree).unwrap();
        let factors = Vec::from_iter((0..monomials.count()).map(|index| monomials.factors(index)));
        assert_eq!(factors.len(), count);
        assert!(factors.iter().all(|factors| factors.is_sorted() && factors.len() <= degree));
        assert!(factors.is_sorted_by(|a, b| (a.len(), a) < (b.len(), b)));

        // A row for each pattern of zeros.
        let value = |row: usize, feature: usize| primes[feature] * (row >> feature & 1) as f64;
        let values =
            Vec::from_iter((0..32).flat_map(|row| (0..features).map(move |j| value(row, j))));
        let rows = Matrix::dense(32, features, values).unwrap();
        let expanded = monomials.expand(&rows).unwrap();
        for row in 0..32 {
            let product = |factors: &Vec<usize>| factors.iter().map(|&j| value(row, j)).product();
            let products: Vec<f64> = factors.iter().map(product).collect();
            assert_eq!(expanded.row(row).values(), products);
            assert_eq!(monomials.expand_row(rows.row(row).values()), products);
        }
        assert_eq!(monomials.expand(&rows.to_sparse()).unwrap(), expanded.to_sparse());
    }
}

#[test]
fn monomials_past_a_limit_are_refused() {
    for (features, degree) in [(784, 4), (2, usize::MAX), (usize::MAX, usize::MAX), (1000, 1000)] {
        assert_eq!(
            Monomials::new(features, degree),
            Err(Error::TooManyMonomials { features, degree })
        );
    }
    for degree in [0, 1001] {
        assert!(matches!(Monomials::new(1, degree), Err(Error::Parameter { name: "degree", .. })));
    }
    let rows = Matrix::dense(100, 784, vec![1.0; 78_400]).unwrap();
    assert_eq!(
        Monomials::new(784, 3).unwrap().expand(&rows),
        Err(Error::TooManyValues(8_093_114_400))
    );
    let huge = Matrix::dense(1, 1, vec![1e100]).unwrap();
    assert!(matches!(Monomials::new(1, 2).unwrap().expand(&huge), Err(Error::Value { .. })));
}

#[test]
fn no_group_is_on_both_sides_and_a_rare_class_is_spread_over_the_folds() {
    // Twenty groups of uneven sizes, of which only three have rows of class 1.
    let ids = Vec::from_iter((0..200u32).map(|row| 7 * (row * row % 41 % 20)));
    let classes = Vec::from_iter((0..200).map(|row| ids[row] <= 14 && row % 2 == 0));
    let groups = folds::Groups::new(&classes, Some(&ids));
    for seed in 0..20 {
        let three = Vec::from_iter(groups.stratified(3, seed));
        for split in three.iter().chain([&groups.holdout(0.3, seed)]) {
            assert!(split.test.iter().all(|&a| split.train.iter().all(|&b| ids[a] != ids[b])));
            assert!(split.train.iter().any(|&row| classes[row]));
        }
        assert!(three.iter().all(|fold| fold.test.iter().any(|&row| classes[row])));
        let mut held = three.into_iter().flat_map(|fold| fold.test).collect::<Vec<_>>();
        held.sort_unstable();
        assert_eq!(held, Vec::from_iter(0..200));
    }
}

#[test]
fn rows_without_groups_are_dealt_one_by_one() {
    let (classes, groups) = (classes(), folds::Groups::new(&classes(), None));
    assert!(groups.stratified(4, 3).eq(folds::stratified(&classes, 4, 3)));
    assert_eq!(groups.holdout(0.3, 3), folds::holdout(&classes, 0.3, 3));
}
