def rubric_fields(page):
    """What a browser would send back from the rubric's form."""
    form = page.context["form"]
    shown = (
        field for part in (form.lines.management_form, *form.lines, form.rest) for field in part
    )
    return {f.html_name: f.value() for f in shown if f.value() not in (None, False)}
