import numpy as np
import pytest
from matplotlib.path import Path

from wordvane.pictures._grid import Grid

GRIDS = [Grid(*shape, hexagonal) for shape in [(1, 1), (1, 20), (20, 1), (5, 8)] for hexagonal in (False, True)]


@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_every_word_has_a_place_of_its_own_inside_its_cell(grid):
    counts = np.resize([300, 1, 2, 3, 7, 8, 9, 13, 26, 50], len(grid.centers))
    cells = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    points = grid.spread(cells)
    assert len(np.unique(points.round(4), axis=0)) == len(cells)
    assert Path(grid.corners).contains_points(points - grid.centers[cells]).all()


@pytest.mark.parametrize("hexagonal", [False, True])
def test_cells_that_share_an_edge_are_one_step_apart(hexagonal):
    grid = Grid(5, 8, hexagonal)
    distances = np.linalg.norm(grid.centers[:, None] - grid.centers, axis=2)
    for cell, adjacent in enumerate(grid.adjacent):
        assert sorted(adjacent[adjacent >= 0]) == np.flatnonzero(np.isclose(distances[cell], 1)).tolist()


def test_a_ring_is_named_on_the_ring_and_bordered_around_its_hole():
    grid = Grid(9, 9, hexagonal=False)
    areas = np.pad(np.ones((3, 3), int), 3).ravel()
    ring, hole = grid.hearts(areas)
    assert hole.tolist() == [4.5, 4.5]
    assert np.abs(ring - 4.5).max() > 1.5
    ends, _ = grid.borders(areas)
    assert len(ends) == 12
    assert (np.abs(ends - 4.5).max(axis=2) == 1.5).all()
