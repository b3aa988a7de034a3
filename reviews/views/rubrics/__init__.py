"""The pages for rubrics, samples and calibrations."""
