//! Strongly connected components, by Tarjan's algorithm with a stack of its own.

use smallvec::SmallVec;

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// Calls `each` with every component that `root` reaches, after all those that it leads to. Within
/// one, the nodes that were reached last come first. Nodes are numbered below `count`.
pub(crate) fn for_each_component<I: Iterator<Item = usize>, E>(
    count: usize,
    root: usize,
    successors: impl Fn(usize) -> I,
    mut each: impl FnMut(&[usize]) -> Result<(), E>,
) -> Result<(), E> {
    // For a node in `open`, the least height there that it is known to reach, from one.
    let (mut low, mut open) = (vec![UNSEEN; count], vec![root]);
    let mut path = vec![(root, 1, successors(root))];
    low[root] = 1;
    while let Some((node, height, untried)) = path.last_mut() {
        match untried.next() {
            Some(next) if low[next] == UNSEEN => {
                open.push(next);
                low[next] = open.len() as u32;
                path.push((next, low[next], successors(next)));
            }
            Some(next) => low[*node] = low[*node].min(low[next]),
            None => {
                let (reached, height) = (low[*node], *height);
                path.pop();
                if reached == height {
                    let component: SmallVec<[_; 4]> =
                        open.drain(height as usize - 1..).rev().collect();
                    component.iter().for_each(|&member| low[member] = DONE);
                    each(&component)?;
                } else if let Some(&(parent, ..)) = path.last() {
                    low[parent] = low[parent].min(reached);
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_is_one_component_after_what_it_leads_to() {
        let edges: [&[usize]; 5] = [&[1], &[2, 3], &[1], &[], &[0]];
        let mut found = Vec::new();
        let note = |component: &[usize]| {
            found.push(component.to_vec());
            Ok::<_, ()>(())
        };
        for_each_component(5, 0, |node| edges[node].iter().copied(), note).unwrap();
        assert_eq!(found, [vec![3], vec![2, 1], vec![0]]);
    }
}
