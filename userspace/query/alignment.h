/* Makes code that has only moved between two builds compare as the same. */
#pragma once

#include "summary/dictionary.h"

/*
 * Files with one base name get one path. If they are of several builds, their unnamed frames get
 * one name, FILE+0x?. Items may then be repeated, so the dictionaries are fit only to import from.
 */
void dictionaries_align(struct dictionary *first, struct dictionary *second);
