//! Git's deltas, applied to a list of slices instead of to bytes.
//!
//! The tree of a large folder is often fifty deltas away from its base. Composing them copies its bytes once, not fifty
//! times.

use std::ops::Range;
use std::sync::Arc;

pub type Bytes = Arc<Vec<u8>>;

/// Beyond this many slices, copying the bytes is cheaper than composing further.
const MOST_PIECES: usize = 4096;

/// An object as slices of its base and of the deltas applied so far.
pub struct Patched {
    sources: Vec<Bytes>,
    pieces: Vec<Piece>,
}

#[derive(Clone)]
struct Piece {
    source: usize,
    range: Range<usize>,
    /// Where it ends in the object.
    end: usize,
}

enum Instruction {
    /// From the base.
    Copy(Range<usize>),
    /// From the delta itself.
    Insert(Range<usize>),
}

impl Patched {
    pub fn new(base: Bytes) -> Self {
        Self { pieces: vec![Piece { source: 0, range: 0..base.len(), end: base.len() }], sources: vec![base] }
    }

    pub fn len(&self) -> usize {
        self.pieces.last().map_or(0, |piece| piece.end)
    }

    /// `None` if the delta is malformed, or gives more than `limit` bytes.
    pub fn apply(&mut self, delta: Vec<u8>, limit: usize) -> Option<()> {
        let mut at = 0;
        let (base_size, size) = (varint(&delta, &mut at)?, varint(&delta, &mut at)?);
        if base_size != self.len() || size > limit {
            return None;
        }
        if self.pieces.len() > MOST_PIECES {
            self.bytes();
        }
        let (mut pieces, mut end) = (Vec::with_capacity(self.pieces.len() + 16), 0);
        let mut push = |source: usize, range: Range<usize>| {
            end += range.len();
            pieces.push(Piece { source, range, end });
            // A delta that copies its base's pieces over and over is left to a reader that works on bytes.
            (end <= size && pieces.len() <= MOST_PIECES * 16).then_some(())
        };
        while at < delta.len() {
            match instruction(&delta, &mut at)? {
                Instruction::Insert(range) => push(self.sources.len(), range)?,
                Instruction::Copy(wanted) if wanted.end > base_size => return None,
                Instruction::Copy(wanted) => {
                    let first = self.pieces.partition_point(|piece| piece.end <= wanted.start);
                    let start = |piece: &Piece| piece.end - piece.range.len();
                    for piece in self.pieces[first..].iter().take_while(|piece| start(piece) < wanted.end) {
                        let (head, tail) =
                            (wanted.start.saturating_sub(start(piece)), piece.end.saturating_sub(wanted.end));
                        push(piece.source, piece.range.start + head..piece.range.end - tail)?;
                    }
                }
            }
        }
        self.sources.push(Arc::new(delta));
        self.pieces = pieces;
        (self.len() == size).then_some(())
    }

    /// The object's bytes, which later deltas then start from.
    pub fn bytes(&mut self) -> Bytes {
        if self.sources.len() > 1 {
            let mut bytes = Vec::with_capacity(self.len());
            for piece in &self.pieces {
                bytes.extend_from_slice(&self.sources[piece.source][piece.range.clone()]);
            }
            self.pieces.clear();
            self.pieces.push(Piece { source: 0, range: 0..bytes.len(), end: bytes.len() });
            self.sources.clear();
            self.sources.push(Arc::new(bytes));
        }
        Arc::clone(&self.sources[0])
    }
}

/// The size of the object that a delta gives.
pub fn result_size(delta: &[u8]) -> Option<usize> {
    let mut at = 0;
    varint(delta, &mut at).and_then(|_| varint(delta, &mut at))
}

fn next(delta: &[u8], at: &mut usize) -> Option<usize> {
    *at += 1;
    delta.get(*at - 1).copied().map(usize::from)
}

fn varint(delta: &[u8], at: &mut usize) -> Option<usize> {
    let mut value = 0_usize;
    for shift in (0..35).step_by(7) {
        let byte = next(delta, at)?;
        value |= (byte & 0x7f).checked_mul(1 << shift)?;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

fn instruction(delta: &[u8], at: &mut usize) -> Option<Instruction> {
    let code = next(delta, at)?;
    if code < 0x80 {
        let start = std::mem::replace(at, *at + code);
        return (code > 0 && *at <= delta.len()).then_some(Instruction::Insert(start..*at));
    }
    // Each of the code's low seven bits says whether one byte of the offset (four) or of the size (three) follows.
    let mut number = |bits: Range<usize>| {
        let mut present = bits.enumerate().filter(|(_, bit)| code >> bit & 1 == 1);
        present.try_fold(0, |number, (place, _)| Some(number | next(delta, at)? << (8 * place)))
    };
    let (offset, size): (usize, usize) = (number(0..4)?, number(4..7)?);
    Some(Instruction::Copy(offset..offset.checked_add(if size == 0 { 0x10000 } else { size })?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    fn sizes(base: usize, result: usize) -> Vec<u8> {
        [base, result]
            .iter()
            .flat_map(|size| [*size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8])
            .collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn composed_deltas_give_the_bytes_of_applied_ones(
            mut expected in prop::collection::vec(any::<u8>(), 1..300),
            deltas in prop::collection::vec(prop::collection::vec(any::<(Index, Index, u8)>(), 1..5), 1..6),
        ) {
            let mut patched = Patched::new(Arc::new(expected.clone()));
            for edits in deltas {
                let (mut result, mut instructions) = (Vec::new(), Vec::new());
                for (from, length, inserted) in edits {
                    let from = from.index(expected.len());
                    let length = 1 + length.index((expected.len() - from).min(400));
                    instructions.extend([0xb3, from as u8, (from >> 8) as u8, length as u8, (length >> 8) as u8, 1, inserted]);
                    result.extend(expected[from..from + length].iter().chain([&inserted]));
                }
                prop_assert!(patched.apply([sizes(expected.len(), result.len()), instructions].concat(), usize::MAX).is_some());
                expected = result;
            }
            prop_assert_eq!(&*patched.bytes(), &expected);
        }
    }

    #[test]
    fn malformed_and_oversized_deltas_are_declined() {
        let apply = |result, instructions: &[u8], limit| {
            Patched::new(Arc::new(vec![7; 4])).apply([&sizes(4, result), instructions].concat(), limit)
        };
        assert_eq!(apply(4, &[0x90, 4], 4), Some(()));
        for (result, instructions) in [(5, &[0x90, 5][..]), (3, &[0x90, 4]), (2, &[2, 1]), (0, &[0]), (4, &[0x90])] {
            assert_eq!(apply(result, instructions, 99), None, "{instructions:?}");
        }
        assert_eq!(apply(4, &[0x90, 4], 3), None);
    }
}
