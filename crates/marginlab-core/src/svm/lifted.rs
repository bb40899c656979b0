//! ρ: the margin of Novikoff's bound, in which the bias counts towards the norm.

use super::certificate::MarginCertificate;
use super::{Bias, HardFit, HardSvm, Separability};
use crate::watch::Watch;
use crate::{DatasetView, Hyperplane, Label, Monitor, Row};

/// ρ: the widest margin of a plane through the origin of the rows (`lift`, x). Row weights are
/// ignored.
///
/// The plane is given as w·x + b, and its lifted norm is √(‖w‖² + b²/`lift`²). A lift of 0 allows no
/// bias; `Overlapping` then says that the witness has Σαyx = 0. `known` is what [`HardSvm`] found
/// on the same rows, if that is at hand, and saves starting from nothing.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, Status, Unwatched, svm};
///
/// let data = Dataset::from_rows([([1.0], Negative), ([3.0], Positive)])?;
/// // The plane is x − 2, and with a lift of 2 its norm is √2.
/// let rho = svm::lifted_margin(&data, 2.0, None, &Unwatched).separability.margin().unwrap();
/// assert!((rho.lower - 0.5f64.sqrt()).abs() < 1e-12);
/// assert_eq!(svm::lifted_margin(&data, 0.0, None, &Unwatched).status, Status::NotSeparable);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
pub fn lifted_margin(
    data: &DatasetView,
    lift: f64,
    known: Option<&Separability>,
    monitor: &dyn Monitor,
) -> HardFit {
    let (data, watch) = (data.without_weights(), Watch::new(monitor));
    let (svm, mut certificate) =
        (HardSvm::default(), MarginCertificate::new(&data, Bias::Lifted(lift)));
    if let Some(known) = known {
        adopt(&mut certificate, known.clone());
    }
    if lift == 0.0 {
        search_without_bias(&data, &mut certificate, &watch);
        return svm.judge(certificate, &watch);
    }
    svm.search(&data, Bias::Lifted(lift), &mut certificate, &watch);
    if !certificate.has_verdict() && known.is_none() && data.only_class().is_none() {
        // Far from the origin ρ is too small to find, but the SVM's plane still has a margin.
        let mut free = MarginCertificate::new(&data, Bias::Free);
        watch.aside(|| svm.search(&data, Bias::Free, &mut free, &watch));
        adopt(&mut certificate, free.verdict());
    }
    svm.judge(certificate, &watch)
}

/// Offers what was found with a free bias.
fn adopt(certificate: &mut MarginCertificate, known: Separability) {
    match known {
        Separability::Separable { plane, dual, .. } => certificate.offer(Some(plane), dual),
        Separability::Overlapping { witness, .. } | Separability::Undecided { witness, .. } => {
            certificate.offer(None, witness);
        }
        Separability::OneClass { .. } => {}
    }
}

/// With no bias, ρ is the distance from the origin to the hull of the rows y·x: twice the SVM's
/// margin between those rows and the origin.
fn search_without_bias(data: &DatasetView, certificate: &mut MarginCertificate, watch: &Watch) {
    let (svm, rows) = (HardSvm::default(), data.rows());
    if certificate.is_final(svm.tolerance()) {
        return;
    }
    let mut signed = data.matrix().view().map_unchecked(|row, _, x| data.sign(row) * x);
    signed.push(Row::Dense(&vec![0.0; data.features()]));
    let labels = Vec::from_iter((0..=rows).map(|row| Label::from(row < rows)));
    let signed = DatasetView::new(signed, labels).expect("each row has a label");
    let mut found = MarginCertificate::new(&signed, Bias::Free);
    svm.search(&signed, Bias::Free, &mut found, watch);
    let found = found.verdict();
    let plane = found.plane().map(|plane| Hyperplane::new(&plane.weights[..], 0.0));
    let overlaps = found.is_separable() == Some(false);
    if let Separability::Separable { mut dual, .. }
    | Separability::Overlapping { witness: mut dual, .. }
    | Separability::Undecided { witness: mut dual, .. } = found
    {
        for parts in [&mut dual.entries, &mut dual.remainders] {
            parts.retain(|&(row, _)| row < rows);
            parts.iter_mut().for_each(|(_, alpha)| *alpha /= 2.0);
        }
        certificate.offer(plane, dual);
    }
    if overlaps {
        certificate.accept_overlap();
    }
}
