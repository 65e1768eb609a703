import numpy as np

from graphmill.data.keys import decode_pairs, encode_pairs, encode_unordered_pairs, find_keys


def test_pair_keys_round_trip_the_largest_int32_ids():
    pairs = np.array([[0, 2**31 - 1], [2**31 - 1, 0], [2**31 - 1, 2**31 - 1]], np.int32)
    keys = encode_pairs(*pairs.T)
    assert (np.diff(keys) > 0).all()
    assert np.array_equal(decode_pairs(keys), pairs.T)


def test_unordered_pair_keys_start_with_the_lower_id():
    assert encode_unordered_pairs(np.array([2, 7]), np.array([7, 2]), 10).tolist() == [27, 27]


def test_find_keys_returns_minus_one_for_absent_keys():
    query_keys = np.array([1, 5, 4, 3, 9])
    assert find_keys(np.array([3, 5]), query_keys).tolist() == [-1, 1, -1, 0, -1]
    assert find_keys(np.array([], int), query_keys).tolist() == [-1] * 5
