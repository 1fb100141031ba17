//! A value as it was where the sides of a merge forked. The value can be a file, a field or a state.

use crate::base::error::Result;
use crate::git::Oid;
use crate::judge::plan::Base;

/// The value at each merge base. A criss-cross has several bases. If they disagree, `below` (their own base) tells
/// which of them changed it:
///
/// ```text
/// o---A---X---.
///  \   \ /     \
///   \   x       M    the bases of M are A and B, and o is below them
///    \ / \     /
///     B---Y---'
/// ```
pub struct Fork<V> {
    pub values: Vec<V>,
    below: Option<Box<Fork<V>>>,
    landed: Option<Box<LandedValue<V>>>,
    /// In an octopus: for each two parents, their own fork and their two values.
    pairs: Vec<(Fork<V>, [V; 2])>,
}

/// The value at the commits that replace a merge base which has not landed. See `plan::merge::LandedBase`.
struct LandedValue<V> {
    fork: Fork<V>,
    /// For each binding side: its value, and the value at the newest commit of the board branch that it contains.
    sides: Vec<(V, V)>,
}

impl<V: Default> Fork<V> {
    /// Unrelated histories fork from nothing, which is `V::default()`.
    pub fn at(base: &Base, value: &dyn Fn(Oid) -> Result<V>) -> Result<Self> {
        let mut values: Vec<V> = base.trees.iter().map(|tree| value(*tree)).collect::<Result<_>>()?;
        values.extend(base.trees.is_empty().then(V::default));
        let below = base.below.as_ref().map(|below| Self::at(below, value).map(Box::new)).transpose()?;
        let landed = base
            .landed
            .as_ref()
            .map(|landed| LandedValue::new(Self::at(&landed.base, value)?, &landed.sides, &|tree| value(*tree)));
        Ok(Self { values, below, landed: landed.transpose()?, pairs: Vec::new() })
    }
}

impl<V> LandedValue<V> {
    fn new<U>(fork: Fork<V>, sides: &[(U, U)], convert: &dyn Fn(&U) -> Result<V>) -> Result<Box<Self>> {
        let sides = sides.iter().map(|(side, met)| Ok((convert(side)?, convert(met)?))).collect::<Result<_>>()?;
        Ok(Box::new(Self { fork, sides }))
    }
}

impl<V> Fork<V> {
    pub fn of(value: V) -> Self {
        Self { values: vec![value], below: None, landed: None, pairs: Vec::new() }
    }

    pub fn with_pairs(self, pairs: Vec<(Self, [V; 2])>) -> Self {
        Self { pairs, ..self }
    }

    /// The value at the newest commits of the board branch that the sides share. `None` if those disagree.
    pub fn landed_value(&self) -> Option<&V>
    where
        V: PartialEq,
    {
        self.landed.as_ref().map_or(self, |landed| &landed.fork).among_bases(&|value| value)
    }

    /// Goes by the merge base, even if it has not landed.
    pub fn trust_base(&mut self) {
        self.landed = None;
    }

    /// One part of the value, picked by `of`, as it was at the fork. `None` if the bases disagree on it; every side
    /// then counts as having changed it.
    pub fn aspect<'a, T: PartialEq>(&'a self, of: &dyn Fn(&'a V) -> T) -> Option<T> {
        // In an octopus, two parents may have forked later than the rest. If one of them has since gone back to the
        // common value, that is a change, though it does not look like one.
        let hides_change = |own: &T, (pair, sides): &'a (Self, [V; 2])| {
            pair.own_aspect(of).as_ref() != Some(own) && sides.iter().any(|side| of(side) == *own)
        };
        self.own_aspect(of).filter(|own| !self.pairs.iter().any(|pair| hides_change(own, pair)))
    }

    fn own_aspect<'a, T: PartialEq>(&'a self, of: &dyn Fn(&'a V) -> T) -> Option<T> {
        let forked = self.among_bases(of)?;
        let Some(landed) = &self.landed else { return Some(forked) };
        // What the board branch changed binds, even if a base that has not landed made the same change.
        let shared = landed.fork.among_bases(of);
        let is_copy = landed.sides.iter().any(|(side, met)| of(side) == forked && Some(of(met)) != shared);
        if is_copy { shared.filter(|shared| *shared != forked) } else { Some(forked) }
    }

    fn among_bases<'a, T: PartialEq>(&'a self, of: &dyn Fn(&'a V) -> T) -> Option<T> {
        let mut aspects: Vec<T> = self.values.iter().map(of).collect();
        aspects.dedup();
        if aspects.len() > 1 {
            let older = self.below.as_ref()?.among_bases(of)?;
            aspects.retain(|aspect| *aspect != older);
            aspects.dedup();
        }
        aspects.pop().filter(|_| aspects.is_empty())
    }

    pub fn try_map<W>(&self, convert: &dyn Fn(&V) -> Result<W>) -> Result<Fork<W>> {
        let below = self.below.as_ref().map(|below| below.try_map(convert).map(Box::new)).transpose()?;
        let landed =
            self.landed.as_ref().map(|landed| LandedValue::new(landed.fork.try_map(convert)?, &landed.sides, convert));
        let pair = |(fork, [a, b]): &(Self, [V; 2])| Ok((fork.try_map(convert)?, [convert(a)?, convert(b)?]));
        let pairs = self.pairs.iter().map(pair).collect::<Result<_>>()?;
        let values = self.values.iter().map(convert).collect::<Result<_>>()?;
        Ok(Fork { values, below, landed: landed.transpose()?, pairs })
    }
}
