"""Radiographs from DICOM to PNG."""
