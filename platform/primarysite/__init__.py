"""Tell which cancer a tumour is from its molecular data, and keep the evidence."""
