def click(page, role, name):
    page.get_by_role(role, name=name, exact=isinstance(name, str)).first.click()
