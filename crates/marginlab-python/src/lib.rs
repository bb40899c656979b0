//! marginlab's Python extension.
