//! The winner of the vote among pairs, found without scoring every pair.
//!
//! A class that wins all its own matches has the most votes, whatever happens in the others. So one
//! promising class at a time plays all its matches, until every class that is left is known to have
//! lost more of them than the best one has. That takes about three classes, however many there are.

use anyhow::Result;
use marginlab_core::Matrix;

use super::multiclass::Tally;
use super::{Planes, Predictions};

/// What is known of a class on one row, from the matches that others have played against it.
#[derive(Clone, Copy, Default)]
struct Standing {
    losses: u32,
    /// The sum of its scores in them. It only decides who plays next.
    promise: f32,
}

/// The losses of a class that has played, which put it behind all that have not.
const HAS_PLAYED: u32 = u32::MAX / 2;

/// The best class that has played on one row, by its place among the present ones.
#[derive(Clone, Copy)]
struct Leader {
    place: usize,
    score: f64,
    losses: u32,
}

/// The predictions for the `chosen` rows.
pub(super) fn winners(planes: &Planes, rows: &Matrix, chosen: &[usize]) -> Result<Predictions> {
    let (reduction, count) = (planes.reduction(), planes.reduction().present().len());
    let mut standings = vec![Standing::default(); chosen.len() * count];
    let mut leaders = vec![Leader { place: 0, score: f64::NEG_INFINITY, losses: 0 }; chosen.len()];
    // Rows on which the same class is to play are scored together, as one matrix product.
    let mut waiting = vec![Vec::new(); count];
    waiting[0].extend(0..chosen.len());
    while let Some(place) =
        (0..count).filter(|&c| !waiting[c].is_empty()).max_by_key(|&c| waiting[c].len())
    {
        let turn = std::mem::take(&mut waiting[place]);
        let own = Vec::from_iter(reduction.matches(place).map(|(_, pair)| planes.each()[pair]));
        let scores = rows.scores_by(&Vec::from_iter(turn.iter().map(|&row| chosen[row])), &own)?;
        for (&row, scores) in turn.iter().zip(scores.chunks_exact(own.len())) {
            let (standings, leader) = (&mut standings[row * count..][..count], &mut leaders[row]);
            let tally = play(place, scores, standings);
            let score = tally.score();
            if score > leader.score || (score == leader.score && place < leader.place) {
                *leader = Leader { place, score, losses: own.len() as u32 - tally.votes };
            }
            if let Some(next) = challenger(standings, leader.losses) {
                waiting[next].push(row);
            }
        }
    }
    let classes = leaders.iter().map(|leader| reduction.present()[leader.place]).collect();
    Ok(Predictions { classes, scores: leaders.iter().map(|leader| leader.score).collect() })
}

/// Takes in the `scores` of all the matches of the class at this `place`.
fn play(place: usize, scores: &[f64], standings: &mut [Standing]) -> Tally {
    let (mut tally, (earlier, later)) = (Tally::default(), standings.split_at_mut(place));
    for (other, &score) in earlier.iter_mut().zip(scores) {
        other.losses += u32::from(tally.add(score, true));
        other.promise -= score as f32;
    }
    for (other, &score) in later[1..].iter_mut().zip(&scores[place..]) {
        other.losses += u32::from(tally.add(score, false));
        other.promise += score as f32;
    }
    later[0].losses = HAS_PLAYED;
    tally
}

/// The most promising class that could still draw level with a leader of so many losses.
fn challenger(standings: &[Standing], leaders_losses: u32) -> Option<usize> {
    let fewest = standings.iter().map(|standing| standing.losses).min()?;
    if fewest > leaders_losses {
        return None;
    }
    let level = standings.iter().enumerate().filter(|(_, standing)| standing.losses == fewest);
    Some(level.max_by(|a, b| a.1.promise.total_cmp(&b.1.promise))?.0)
}

#[cfg(test)]
mod tests {
    use marginlab_core::random::Stream;
    use marginlab_core::{Hyperplane, Unwatched};
    use rand::RngExt;

    use super::super::{Multiclass, Reduction};
    use super::*;

    /// Random planes over small whole numbers have many cycles and exact ties.
    #[test]
    fn the_winner_is_that_of_the_full_vote() {
        let mut rng = Stream::Train.of(1);
        for classes in [3, 4, 9, 30] {
            let mut small =
                |count| Vec::from_iter((0..count).map(|_| rng.random_range(-2..3).into()));
            let rows = Matrix::dense(300, 3, small(900)).unwrap();
            let reduction =
                Reduction::new(classes + 1, (1..=classes as u32).collect(), Multiclass::Pairs);
            let each = Vec::from_iter(reduction.problems().map(|_| Hyperplane::new(small(3), 0.0)));
            let planes =
                Planes::new(&reduction, each.iter().map(Hyperplane::view).collect()).unwrap();
            let full = planes.scores(&rows, &Unwatched).unwrap().into_predictions();
            assert_eq!(planes.predictions(&rows, &Unwatched).unwrap(), full);
        }
    }
}
