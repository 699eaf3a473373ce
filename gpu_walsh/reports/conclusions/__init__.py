"""What each kind of job concludes, and how that is worded, listed and drawn. Each derives from base.Conclusion."""
