//! Short lists that are kept in order as they grow.
//!
//! Each use of a sort or a B-tree is thousands of lines for rustc to compile, in every user's first build.

/// Adds `item` after those whose key is not greater.
pub(crate) fn insert_by_key<T, K: Ord>(list: &mut Vec<T>, item: T, key: impl Fn(&T) -> K) {
    let own = key(&item);
    list.insert(list.partition_point(|other| key(other) <= own), item);
}

/// Adds `item` unless it is there.
pub(crate) fn insert_once<T: Ord>(list: &mut Vec<T>, item: T) {
    if let Err(place) = list.binary_search(&item) {
        list.insert(place, item);
    }
}
