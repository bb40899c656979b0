//! The inner loops of parsing text, with sixteen bytes at a time where the processor can.
//!
//! Speed only: what is not read here goes to a general parser, and both round correctly.

#[cfg(target_arch = "x86_64")]
mod sse2;

/// The number in `bytes[start..end]`, if it has a usual form, such as `-12.5` or `1.25e-03`.
/// `mark` is its decimal mark, if it may have one, and otherwise 0.
#[inline(always)]
pub(super) fn value(bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<f64> {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse2::try_new() {
        return sse2::value(sse, bytes, start, end, mark);
    }
    let field = &bytes[start..end];
    let value: f64 = fast_float2::parse(field).ok()?;
    let is_usual =
        value.abs() <= marginlab_core::LARGEST_VALUE && (mark == b'.' || !field.contains(&b'.'));
    is_usual.then_some(value)
}

/// A bit for each byte that is the separator, or at most `limit`.
#[inline(always)]
pub(super) fn marks(chunk: &[u8; 64], separator: u8, limit: u8) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse2::try_new() {
        return sse2::marks(sse, chunk, separator, limit);
    }
    chunk.iter().rfold(0, |bits, &byte| bits << 1 | u64::from(byte == separator || byte <= limit))
}
