//! Classifies whitespace, and finds the common prefix of two slices quickly. The loops have a fixed width so
//! that the compiler vectorises them.

const BLOCK: usize = 16;

/// Returns whether `byte` is a space, tab, LF, VT, FF or CR, as C's `isspace` does. `u8::is_ascii_whitespace`
/// omits VT.
#[inline]
pub(super) fn is_space(byte: u8) -> bool {
    (byte == b' ') | (byte.wrapping_sub(b'\t') < 5)
}

#[inline]
pub(super) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Returns whether `byte` is a space, a tab or part of a line ending.
#[inline]
pub(super) fn is_padding(byte: u8) -> bool {
    is_blank(byte) || byte == b'\r' || byte == b'\n'
}

/// Returns the length of the longest common prefix.
#[inline]
pub(super) fn identical(left: &[u8], right: &[u8]) -> usize {
    matching_prefix(left, right, |left, right| left == right)
}

/// Does the same as [`identical`], except that any whitespace byte matches any other.
#[inline]
pub(super) fn equal_up_to_spaces(left: &[u8], right: &[u8]) -> usize {
    matching_prefix(left, right, |left, right| (left == right) | (is_space(left) & is_space(right)))
}

#[inline]
fn matching_prefix(left: &[u8], right: &[u8], agree: impl Fn(u8, u8) -> bool) -> usize {
    let length = left.len().min(right.len());
    // Whole windows are often equal, and libc picks the widest instructions for that at run time.
    if length > BLOCK && left[..BLOCK] == right[..BLOCK] && left[..length] == right[..length] {
        return length;
    }
    let mut done = 0;
    for (left, right) in left.as_chunks::<BLOCK>().0.iter().zip(right.as_chunks::<BLOCK>().0) {
        let differs: [u8; BLOCK] =
            std::array::from_fn(|at| if agree(left[at], right[at]) { 0 } else { 0xFF });
        let differs = u128::from_le_bytes(differs);
        if differs != 0 {
            return done + differs.trailing_zeros() as usize / 8;
        }
        done += BLOCK;
    }
    done + left[done..].iter().zip(&right[done..]).take_while(|(left, right)| agree(**left, **right)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_are_those_of_c() {
        let spaces: Vec<u8> = (0..=u8::MAX).filter(|byte| is_space(*byte)).collect();
        assert_eq!(spaces, b"\t\n\x0b\x0c\r ");
    }

    #[test]
    fn a_difference_is_found_at_any_position_in_or_after_the_blocks() {
        let left = [b' '; 2 * BLOCK + 5];
        for at in 0..left.len() {
            let mut right = left;
            right[at] = b'\n';
            assert_eq!(identical(&left, &right), at);
            assert_eq!(equal_up_to_spaces(&left, &right), left.len());
            assert_eq!(identical(&left, &left[..at]), at);
        }
    }
}
