from graphmill.core.text import format_list, join_names


def test_names_with_commas_are_joined_by_semicolons():
    names = ["Fauset, Jessie", "Du Bois, W. E. B.", "Hughes"]
    assert join_names(names) == "Fauset, Jessie; Du Bois, W. E. B.; Hughes"
    assert format_list(names) == "Fauset, Jessie; Du Bois, W. E. B. and Hughes"
    assert format_list(["Ada", "Bo", "1,200 more"]) == "Ada, Bo and 1,200 more"
