"""See who is where in a picture, and whose lips move. `build` and the `local` model both look in this way.

watching  follows the faces from frame to frame, and notices cuts
views     finds the stretches in which the picture stays put, and the faces that stay in each
framing   frames a close shot of one face
places    names a face by where it is, and finds the face that a name means
"""
