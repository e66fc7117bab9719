"""What people are shown. Nothing here predicts: it reads what drafts and deliveries stored."""
