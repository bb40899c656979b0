//! Room for the record of each job, which is taken when it is needed and given back when it is not.

use std::sync::OnceLock;

use super::record::Record;

/// Speed only. A page is large enough for the allocator to hand it back to the system at once.
const PAGE: usize = (40 << 20) / size_of::<Record>();

#[derive(Default)]
pub(super) struct Pages {
    jobs: usize,
    pages: Vec<OnceLock<Box<[OnceLock<Record>]>>>,
}

impl Pages {
    pub fn new(jobs: usize) -> Self {
        Self { jobs, pages: (0..jobs.div_ceil(PAGE)).map(|_| OnceLock::new()).collect() }
    }

    pub fn jobs(&self) -> usize {
        self.jobs
    }

    pub fn get(&self, job: usize) -> Option<&Record> {
        self.pages[job / PAGE].get()?[job % PAGE].get()
    }

    /// A job keeps its first record.
    pub fn set(&self, job: usize, record: Record) -> &Record {
        let length = PAGE.min(self.jobs - job / PAGE * PAGE);
        let page =
            self.pages[job / PAGE].get_or_init(|| (0..length).map(|_| OnceLock::new()).collect());
        page[job % PAGE].get_or_init(|| record)
    }

    /// May forget the records before this job's.
    pub fn release(&mut self, job: usize) {
        self.pages[..job / PAGE].fill_with(OnceLock::new);
    }
}
